package schedulers_test

import (
	"bytes"
	"context"
	"math"
	"runtime"
	"runtime/pprof"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/schedulers"
)

func TestPoolAcceptsExactlyItsWorkersAndQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := elastic(t, "db", 20, 200)
		release := occupy(t, pool, 4020)
		err := pool.Schedule(func() { t.Error("a rejected task ran") })
		assert.ErrorIs(t, err, schedulers.ErrRejected)
		assert.Equal(t, schedulers.Stats{
			Name: "db", MaxWorkers: 20, MaxQueued: 4000, Workers: 20, Running: 20, Queued: 4000, Rejected: 1,
		}, pool.Stats())

		time.Sleep(time.Second)
		release()
		assertIdle(t, pool)
		assert.EqualValues(t, 4020, pool.Stats().Completed)
		assert.Equal(t, 4000*time.Second, pool.Stats().QueueTime)
	})
}

func TestNoTaskWaitsBehindASlowOneWhileAWorkerIsIdle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := elastic(t, "db", 2, 5)
		defer occupy(t, pool, 1)()
		var ran atomic.Int32
		for range 10 {
			require.NoError(t, pool.Schedule(func() { ran.Add(1) }))
		}
		synctest.Wait()
		assert.EqualValues(t, 10, ran.Load())
	})
}

func TestBlockingTasksEachGetAGoroutineEvenInABurstOfShortOnes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := elastic(t, "db", 51, 1000)
		var blocked atomic.Int32
		for i := range 5000 {
			require.NoError(t, pool.Schedule(func() {
				if i%100 == 0 {
					blocked.Add(1)
					time.Sleep(time.Second)
				}
			}))
		}
		synctest.Wait()
		assert.EqualValues(t, 50, blocked.Load())
		assert.NoError(t, pool.Shutdown(t.Context()))
	})
}

func TestIdleWorkersAreReusedAndExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := elastic(t, "db", 10, 1, schedulers.IdleTTL(10*time.Second))
		assert.Zero(t, pool.Stats().Workers)
		occupy(t, pool, 3)()
		for range 9 {
			time.Sleep(time.Second)
			occupy(t, pool, 1)()
			assert.Equal(t, 3, pool.Stats().Workers)
		}
		time.Sleep(2 * time.Second)
		assert.Equal(t, 1, pool.Stats().Workers, "only the one in use stays")
		time.Sleep(9 * time.Second)
		assert.Zero(t, pool.Stats().Workers)
	})
}

func TestSingleKeepsOrder(t *testing.T) {
	single := schedulers.NewSingle("ordered")
	var got, want []int
	for i := range 5000 {
		want = append(want, i)
		require.NoError(t, single.Schedule(func() { got = append(got, i) }))
	}
	require.NoError(t, single.Shutdown(t.Context()))
	assert.Equal(t, want, got)
}

func TestPerTaskUsesANewGoroutineEachTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := schedulers.NewPerTask("fresh", 1, 20)
		release, goroutines := occupy(t, pool, 1), map[string]bool{}
		for range 20 {
			require.NoError(t, pool.Schedule(func() {
				header := make([]byte, 64)
				goroutines[strings.Fields(string(header[:runtime.Stack(header, false)]))[1]] = true
			}))
		}
		assert.ErrorIs(t, pool.Schedule(func() {}), schedulers.ErrRejected)
		release()
		assert.Len(t, goroutines, 20)
		assert.Zero(t, pool.Stats().Workers)
	})
}

func TestPanicAndGoexitCostNoCapacity(t *testing.T) {
	log := captureLog(t)
	synctest.Test(t, func(t *testing.T) {
		pool, ran := elastic(t, "db", 1, 2), false
		for _, task := range []func(){func() { panic("boom") }, runtime.Goexit, func() { ran = true }} {
			require.NoError(t, pool.Schedule(task))
		}
		assertIdle(t, pool)
		assert.True(t, ran)
		assert.EqualValues(t, 3, pool.Stats().Completed)
	})
	assert.Contains(t, log.String(), "boom")
}

type stoppable interface {
	schedulers.Scheduler
	Stats() schedulers.Stats
	Shutdown(context.Context) error
	Close()
}

// eachStoppable runs test on everything with one slot and a queue of two.
func eachStoppable(t *testing.T, test func(*testing.T, stoppable)) {
	for name, create := range map[string]func(*testing.T) stoppable{
		"elastic":  func(t *testing.T) stoppable { return elastic(t, "tiny", 1, 2) },
		"per task": func(*testing.T) stoppable { return schedulers.NewPerTask("tiny", 1, 2) },
		"worker":   func(*testing.T) stoppable { return schedulers.NewWorker("tiny", schedulers.BoundedElastic(), 2) },
	} {
		t.Run(name, func(t *testing.T) { synctest.Test(t, func(t *testing.T) { test(t, create(t)) }) })
	}
}

func TestShutdownFinishesTheQueue(t *testing.T) {
	eachStoppable(t, func(t *testing.T, s stoppable) {
		for range 3 {
			require.NoError(t, s.Schedule(func() { time.Sleep(time.Second) }))
		}
		ctx, cancel := context.WithTimeout(t.Context(), 1500*time.Millisecond)
		defer cancel()
		err := s.Shutdown(ctx)
		assert.ErrorIs(t, err, context.DeadlineExceeded)
		assert.ErrorContains(t, err, `"tiny" still has 1 running and 1 queued`)
		assert.ErrorIs(t, s.Schedule(func() {}), schedulers.ErrRejected)

		assert.NoError(t, s.Shutdown(t.Context()))
		assert.EqualValues(t, 3, s.Stats().Completed)
		assert.Zero(t, s.Stats().Workers)
	})
}

func TestEveryTaskRunsOrIsRefusedWhileShutdownRaces(t *testing.T) {
	for range 100 {
		pool := schedulers.NewBoundedElastic("racing", 3, 2)
		var accepted, ran atomic.Int32
		var submitters sync.WaitGroup
		for range 3 {
			submitters.Go(func() {
				for range 20 {
					if pool.Schedule(func() { ran.Add(1) }) == nil {
						accepted.Add(1)
					}
				}
			})
		}
		runtime.Gosched()
		require.NoError(t, pool.Shutdown(t.Context()))
		byShutdown := ran.Load()
		submitters.Wait()
		require.Equal(t, accepted.Load(), byShutdown)
	}
}

func TestAGoroutineProfileNamesTheScheduler(t *testing.T) {
	pool := elastic(t, "profiled", 1, 0)
	var profile bytes.Buffer
	require.NoError(t, pool.Schedule(func() { assert.NoError(t, pprof.Lookup("goroutine").WriteTo(&profile, 1)) }))
	require.NoError(t, pool.Shutdown(t.Context()))
	assert.Contains(t, profile.String(), `"scheduler":"profiled"`)
}

func TestAHugeQueueDoesNotOverflow(t *testing.T) {
	pool := elastic(t, "huge", 3, math.MaxInt)
	assert.NoError(t, pool.Schedule(func() {}))
	assert.Positive(t, pool.Stats().MaxQueued)
}

func TestBadArgumentsAreNamed(t *testing.T) {
	s, task := schedulers.Immediate(), func() {}
	for want, call := range map[string]func(){
		"NewSingle: name is empty":                func() { schedulers.NewSingle("") },
		"NewParallel: workers is 0":               func() { schedulers.NewParallel("p", 0) },
		"NewBoundedElastic: queuePerWorker is -1": func() { schedulers.NewBoundedElastic("e", 1, -1) },
		"NewPerTask: limit is 0":                  func() { schedulers.NewPerTask("t", 0, 0) },
		"IdleTTL: d is -1s":                       func() { schedulers.IdleTTL(-time.Second) },
		"FromExecutor: submit is nil":             func() { schedulers.FromExecutor("x", nil) },
		"NewWorker: s is nil":                     func() { schedulers.NewWorker("w", nil, 1) },
		"Decorate: hook is nil":                   func() { schedulers.Decorate(s, nil) },
		"Replace: shared is immediate":            func() { schedulers.Replace(t.Context(), s, s) },
		"Every: period is 0s":                     func() { schedulers.Every(s, 0, task) },
		"After: task is nil":                      func() { schedulers.After(s, 0, nil) },
	} {
		t.Run(want, func(t *testing.T) {
			defer func() {
				err, _ := recover().(error)
				assert.ErrorIs(t, err, millrace.ErrInvalidArgument)
				assert.ErrorContains(t, err, want)
			}()
			call()
		})
	}
	assert.ErrorIs(t, s.Schedule(nil), millrace.ErrInvalidArgument)
}
