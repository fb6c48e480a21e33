package resilience_test

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/resilience"
	"github.com/millrace-go/millrace/schedulers"
)

func TestOneBulkheadLimitsSeparateSubscriptions(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool, bulkhead := schedulers.NewPerTask("calls", 1000, 0), resilience.NewBulkhead("db", 16, time.Minute)
		peak := func(apply func(mono.Mono[int]) mono.Mono[int]) int {
			db := &dependency{latency: 30 * ms}
			var handles []mono.Handle
			for range 1000 {
				handles = append(handles, start(t, apply(mono.FromFunc(db.call).SubscribeOn(pool))))
			}
			for _, handle := range handles {
				require.NoError(t, handle.Wait())
			}
			synctest.Wait()
			return db.peak
		}
		assert.Equal(t, 1000, peak(func(m mono.Mono[int]) mono.Mono[int] { return m }))
		began := time.Now()
		assert.Equal(t, 16, peak(func(m mono.Mono[int]) mono.Mono[int] { return m.Guard(bulkhead) }))
		assert.Equal(t, 63*30*ms, time.Since(began))
		assertIdle(t, bulkhead)
	})
}

func TestASlowGatewayShedsLoadAndTheOthersKeepTheirLatency(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := schedulers.NewPerTask("gateways", 3*8, 100)
		var slowest [3]time.Duration
		var shed [3]int
		var mu sync.Mutex
		var calls sync.WaitGroup
		for i, latency := range []time.Duration{30 * ms, 30 * ms, 2 * time.Second} {
			call := mono.FromFunc((&dependency{latency: latency}).call).SubscribeOn(pool).
				Guard(resilience.NewBulkhead("gateway", 8, 200*ms))
			for n := range 500 {
				calls.Go(func() {
					time.Sleep(time.Duration(n) * 10 * ms)
					began := time.Now()
					err := run(t, call)
					mu.Lock()
					defer mu.Unlock()
					if slowest[i] = max(slowest[i], time.Since(began)); err != nil {
						shed[i]++
						assert.ErrorIs(t, err, resilience.ErrSaturated)
						assert.Equal(t, 200*ms, time.Since(began))
					}
				})
			}
		}
		calls.Wait()
		assert.Equal(t, []time.Duration{30 * ms, 30 * ms}, slowest[:2])
		assert.Equal(t, [3]int{0, 0, 500 - 3*8}, shed)
	})
}

func TestACallbackThatIgnoresTheTimeoutKeepsItsSlotAndPermit(t *testing.T) {
	for name, chain := range map[string]func(mono.Mono[int], resilience.Guard) mono.Mono[int]{
		"timeout above": func(m mono.Mono[int], g resilience.Guard) mono.Mono[int] { return m.Timeout(100 * ms).Guard(g) },
		"timeout below": func(m mono.Mono[int], g resilience.Guard) mono.Mono[int] { return m.Guard(g).Timeout(100 * ms) },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				bulkhead, began := resilience.NewBulkhead("db", 1, 0), time.Now()
				got, err := chain(slow(time.Second), bulkhead).
					OnErrorResume(func(error) mono.Mono[int] { return mono.Just(-1) }).Block(t.Context())
				require.NoError(t, err)
				assert.Equal(t, -1, got)
				assert.Equal(t, 100*ms, time.Since(began))

				time.Sleep(899 * ms)
				assert.Equal(t, 1, bulkhead.Stats().InUse)
				assert.Equal(t, 1, schedulers.BoundedElastic().Stats().Running)
				time.Sleep(ms)
				assertIdle(t, bulkhead)
			})
		})
	}
}

func TestBothBoundsNameTheBulkhead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		bulkhead := resilience.NewBulkhead("sms", 1, 200*ms, resilience.MaxWaiting(1))
		call := slow(time.Second).Guard(bulkhead)
		running, waiting := start(t, call), start(t, call)
		assert.EqualError(t, run(t, call), `millrace: saturated: bulkhead "sms": 1 of 1 permits in use, 1 waiting, room for 1`)
		assert.EqualError(t, waiting.Wait(), `millrace: saturated: bulkhead "sms": 1 of 1 permits in use, no permit within 200ms`)
		assert.ErrorIs(t, bulkhead.Do(t.Context(), succeed), resilience.ErrSaturated)
		assert.NoError(t, running.Wait())
		assert.Equal(t, resilience.Stats{Name: "sms", Kind: "bulkhead", Permits: 1, MaxWaiting: 1, Admitted: 1, Rejected: 3}, bulkhead.Stats())
	})
}

func TestWaitersHoldNoGoroutineAndResumeInOrderOnFlatStacks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		bulkhead := resilience.NewBulkhead("db", 1, time.Hour)
		holder, goroutines := start(t, mono.Never[int]().Guard(bulkhead)), runtime.NumGoroutine()
		var order []int
		for i := range 2000 {
			start(t, mono.FromFunc(func(context.Context) (int, error) {
				order = append(order, i)
				assert.Less(t, runtime.Callers(0, make([]uintptr, 100)), 100)
				time.Sleep(ms)
				return i, nil
			}).Guard(bulkhead))
		}
		synctest.Wait()
		assert.LessOrEqual(t, runtime.NumGoroutine(), goroutines)

		began := time.Now()
		holder.Cancel()
		assert.Zero(t, time.Since(began), "a waiter ran inside the releaser's call")
		time.Sleep(time.Minute)
		assertIdle(t, bulkhead)
		assert.Len(t, order, 2000)
		assert.True(t, slices.IsSorted(order))
	})
}

func TestAWaiterResumesWhereSubscribeOnSays(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		bulkhead, pool := resilience.NewBulkhead("db", 1, time.Hour), schedulers.NewPerTask("home", 1, 5)
		start(t, slow(time.Second).Guard(bulkhead))
		running, err := mono.FromFunc(func(context.Context) (int, error) { return pool.Stats().Running, nil }).
			Guard(bulkhead).SubscribeOn(pool).Block(t.Context())
		require.NoError(t, err)
		assert.Equal(t, 1, running)
	})
}

func TestAWaiterThatLeftGetsNoPermit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		bulkhead := resilience.NewBulkhead("db", 1, time.Hour)
		holder := start(t, slow(time.Second).Guard(bulkhead))
		assert.ErrorIs(t, run(t, slow(0).Guard(bulkhead).Timeout(ms)), millrace.ErrTimeout)
		ctx, cancel := context.WithTimeout(t.Context(), ms)
		defer cancel()
		assert.ErrorIs(t, bulkhead.Do(ctx, succeed), context.DeadlineExceeded)
		assert.Zero(t, bulkhead.Stats().Waiting)
		assert.NoError(t, holder.Wait())
		assert.EqualValues(t, 1, bulkhead.Stats().Admitted)
	})
}

func TestResizeWhileInUse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		bulkhead := resilience.NewBulkhead("db", 1, time.Hour)
		for range 6 {
			start(t, slow(time.Second).Guard(bulkhead))
		}
		bulkhead.Resize(4)
		assert.Equal(t, 4, bulkhead.Stats().InUse)
		bulkhead.Resize(1)
		time.Sleep(1500 * ms)
		assert.Equal(t, 1, bulkhead.Stats().InUse)
		assert.Equal(t, 1, bulkhead.Stats().Waiting)
		time.Sleep(2 * time.Second)
		assertIdle(t, bulkhead)
	})
}

func TestAMonosPermitIsBackBeforeItsValueGoesOn(t *testing.T) {
	bulkhead := resilience.NewBulkhead("db", 1, 0)
	assert.NoError(t, run(t, mono.Just(1).Guard(bulkhead).FlatMap(func(v int) mono.Mono[int] { return mono.Just(v).Guard(bulkhead) })))
	var panicked *millrace.PanicError
	assert.ErrorAs(t, run(t, mono.Just(1).Guard(bulkhead).Map(func(int) int { panic("below") })), &panicked)
}

func TestAFluxHoldsOnePermitUntilItEnds(t *testing.T) {
	bulkhead := resilience.NewBulkhead("db", 1, 0)
	got, err := flux.Range(0, 10).Guard(bulkhead).Map(func(int) int { return bulkhead.Stats().InUse }).Take(3).ToSlice(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []int{1, 1, 1}, got)
	assert.Zero(t, bulkhead.Stats().InUse)
}
