package schedulers_test

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/schedulers"
)

func start[T any](t *testing.T, m mono.Mono[T]) mono.Handle {
	return m.SubscribeFunc(t.Context(), nil, func(error) {}, nil)
}

func TestOfSixBlockingMonosTheLastThreeAreRejected(t *testing.T) {
	for range 20 {
		eachStoppable(t, func(t *testing.T, tiny stoppable) {
			var handles []mono.Handle
			for range 6 {
				handles = append(handles, start(t, sleeper(time.Second).SubscribeOn(tiny)))
			}
			for _, handle := range handles[:3] {
				assert.NoError(t, handle.Wait())
			}
			for _, handle := range handles[3:] {
				assert.ErrorIs(t, handle.Wait(), schedulers.ErrRejected)
				assert.Regexp(t, `"tiny" is full: .*3 queued, room for 2`, handle.Wait().Error())
			}
			assertIdle(t, tiny)
		})
	}
}

func TestCloseRejectsEachQueuedSubscriber(t *testing.T) {
	eachStoppable(t, func(t *testing.T, s stoppable) {
		running := start(t, sleeper(time.Second).SubscribeOn(s))
		synctest.Wait()
		queued := []mono.Handle{start(t, sleeper(0).SubscribeOn(s)), start(t, mono.Just(1).PublishOn(s))}
		s.Close()
		for _, handle := range queued {
			assert.ErrorIs(t, handle.Wait(), schedulers.ErrRejected)
			assert.ErrorContains(t, handle.Wait(), `"tiny" is closed`)
		}
		assert.NoError(t, running.Wait())
		assertIdle(t, s)
	})
}

func TestATaskStillQueuedAtTheTimeoutNeverRuns(t *testing.T) {
	eachStoppable(t, func(t *testing.T, s stoppable) {
		defer occupy(t, s, 1)()
		_, err := mono.FromFunc(func(context.Context) (int, error) {
			t.Error("the task ran")
			return 0, nil
		}).SubscribeOn(s).Timeout(time.Second).Block(t.Context())
		assert.ErrorIs(t, err, millrace.ErrTimeout)
		assert.Zero(t, s.Stats().Queued, "its place is free again")
	})
}

func TestRejectionInTheMiddleOfPublishOnCancelsAndDiscards(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := elastic(t, "tiny", 1, 0)
		var delivered, discarded []int
		var stopped atomic.Bool
		handle := flux.Create(func(_ context.Context, emit func(int) bool) error {
			defer stopped.Store(true)
			for i := 0; ; i++ {
				if time.Sleep(time.Second); !emit(i) {
					return nil
				}
			}
		}).SubscribeOn(schedulers.BoundedElastic()).PublishOn(pool).
			DoOnDiscard(func(v int) { discarded = append(discarded, v) }).
			SubscribeFunc(t.Context(), func(v int) { delivered = append(delivered, v) }, func(error) {}, nil)

		time.Sleep(2500 * time.Millisecond)
		defer occupy(t, pool, 1)()
		assert.ErrorIs(t, handle.Wait(), schedulers.ErrRejected)
		assert.Equal(t, []int{0, 1}, delivered)
		assert.Equal(t, []int{2}, discarded)
		assert.True(t, stopped.Load())
	})
}

func TestASlotIsFreeOnlyWhenItsTaskReturns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool, began := elastic(t, "db", 1, 1), time.Now()
		_, err := sleeper(time.Second).SubscribeOn(pool).Timeout(50 * time.Millisecond).Block(t.Context())
		assert.ErrorIs(t, err, millrace.ErrTimeout)
		assert.Equal(t, 1, pool.Stats().Running)
		_, err = sleeper(0).SubscribeOn(pool).Block(t.Context())
		assert.NoError(t, err)
		assert.Equal(t, time.Second, time.Since(began))
	})
}

func TestTimeoutsStandApartFromABlockedPool(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		parallel, began := schedulers.Parallel(), time.Now()
		defer occupy(t, parallel, parallel.Stats().MaxWorkers)()
		idle := start(t, mono.Never[int]().Timeout(50*time.Millisecond))
		assert.Zero(t, parallel.Stats().Queued)
		_, err := sleeper(0).SubscribeOn(parallel).Timeout(50 * time.Millisecond).Block(t.Context())
		assert.ErrorIs(t, err, millrace.ErrTimeout)
		assert.ErrorIs(t, idle.Wait(), millrace.ErrTimeout)
		assert.Equal(t, 50*time.Millisecond, time.Since(began))
	})
}

func TestBlockNeverDeadlocksItsOwnScheduler(t *testing.T) {
	nested := func(t *testing.T, s schedulers.Scheduler) error {
		_, err := mono.FromFunc(sleeper(0).SubscribeOn(s).Block).SubscribeOn(s).Block(t.Context())
		return err
	}
	synctest.Test(t, func(t *testing.T) {
		for name, s := range map[string]schedulers.Scheduler{
			"single":   schedulers.Single(),
			"parallel": schedulers.Parallel(),
			"lane":     schedulers.NewWorker("lane", schedulers.BoundedElastic(), 10),
		} {
			err := nested(t, s)
			assert.ErrorIs(t, err, schedulers.ErrRejected, name)
			assert.ErrorContains(t, err, `"`+name+`"`)
		}
		assert.NoError(t, nested(t, elastic(t, "full", 1, 10)))
		assert.NoError(t, nested(t, schedulers.Decorate(elastic(t, "decorated", 1, 10), func(task func()) func() { return task })))
	})
}

func TestBlockLendsItsSlotToAWorkerOfItsOwnPool(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := elastic(t, "full", 1, 10)
		inner := sleeper(0).SubscribeOn(schedulers.NewWorker("lane", pool, 10))
		_, err := mono.FromFunc(inner.Block).SubscribeOn(pool).Block(t.Context())
		assert.NoError(t, err)
	})
}

func TestTwoSubscribeOnShareOneWorker(t *testing.T) {
	eachStoppable(t, func(t *testing.T, s stoppable) {
		got, err := flux.Range(0, 1000).SubscribeOn(s).SubscribeOn(s).ToSlice(t.Context())
		assert.NoError(t, err)
		assert.Len(t, got, 1000)
	})
}

func TestRequestAndCancelReachAProducerThatOwnsTheOnlyWorker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const count = 2000 // well past the prefetch
		got, err := flux.Create(func(ctx context.Context, emit func(int) bool) error {
			for i := 0; i < count && emit(i); i++ {
				time.Sleep(time.Millisecond)
			}
			<-ctx.Done()
			return nil
		}).SubscribeOn(elastic(t, "one", 1, 10)).PublishOn(schedulers.Parallel()).Take(count).ToSlice(t.Context())
		require.NoError(t, err)
		assert.Len(t, got, count)
	})
}

func TestBlockingCallsShareAPoolThatKeepsComingToRest(t *testing.T) {
	const callers, calls = 3, 2000
	one := schedulers.NewSingle("one")
	made := 0 // the race detector sees if two tasks overlap
	call := mono.FromFunc(func(context.Context) (int, error) { made++; return made, nil }).SubscribeOn(one)
	var group sync.WaitGroup
	for range callers {
		group.Go(func() {
			for i := range calls {
				_, err := call.Block(t.Context())
				assert.NoError(t, err)
				if runtime.Gosched(); i%64 == 0 {
					assert.LessOrEqual(t, one.Stats().Running, 1)
				}
			}
		})
	}
	group.Wait()
	require.NoError(t, one.Shutdown(t.Context()))
	assert.Equal(t, callers*calls, made)
	assert.EqualValues(t, callers*calls, one.Stats().Completed)
}

func TestShutdownWaitsForACallThatFoundThePoolAtRest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		one, start := schedulers.NewSingle("one"), time.Now()
		call := mono.FromFunc(func(context.Context) (int, error) { time.Sleep(time.Minute); return 0, nil }).SubscribeOn(one)
		go func() {
			for range 2 {
				_, err := call.Block(t.Context())
				assert.NoError(t, err)
				time.Sleep(time.Second)
			}
		}()
		time.Sleep(90 * time.Second)
		require.NoError(t, one.Shutdown(t.Context()))
		assert.Equal(t, 2*time.Minute+time.Second, time.Since(start))
		time.Sleep(time.Minute)
		assertIdle(t, one)
	})
}
