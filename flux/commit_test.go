package flux_test

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace"
	streamctx "github.com/millrace-go/millrace/context"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/schedulers"
)

func TestAFailedCommitIsReturnedThoughCallbacksOutliveTheEnd(t *testing.T) {
	slow := func(_ context.Context, v int) (int, error) {
		time.Sleep(time.Duration(v) * time.Second)
		return v, nil
	}
	for name, body := range map[string]flux.Flux[int]{
		"DoFinally":            flux.Just(1).DoFinally(func(error) { time.Sleep(time.Second) }),
		"DoAfterTerminate":     flux.Just(1).DoAfterTerminate(func() {}),
		"calls cut short":      flux.Just(1, 2, 3).MapAsync(slow, 3).Take(1),
		"groups":               flux.Just(1).GroupBy(modulo(2)).FlatMap(func(g intGroup) intFlux { return g.Flux }, 2),
		"windows behind a hop": flux.Just(1).PublishOn(schedulers.Parallel()).Window(2).ConcatMap(func(w intFlux) intFlux { return w }),
		"rails":                flux.Just(1).Parallel(2).RunOn(schedulers.Parallel()).Sequential(),
		"under a Timeout":      flux.Just(1).DoFinally(func(error) {}).Timeout(time.Minute),
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				got, err := using(body, errPlanted).ToSlice(t.Context())
				require.ErrorIs(t, err, errPlanted)
				assert.Equal(t, []int{1}, got)
			})
		})
	}
}

func TestOnlyATimeoutBelowUsingStopsTheWaitForItsRelease(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		call := func(context.Context, int) (int, error) { time.Sleep(time.Minute); return 0, nil }
		work := using(flux.Just(1).MapAsync(call, 1).Timeout(time.Second).OnErrorComplete(), errPlanted)

		start := time.Now()
		_, err := work.ToSlice(t.Context())
		require.ErrorIs(t, err, errPlanted)
		assert.Equal(t, time.Minute, time.Since(start))

		start, dropped := time.Now(), make(chan error, 1)
		_, err = work.Timeout(2 * time.Second).ToSlice(streamctx.WithDroppedErrorHook(t.Context(), func(_ context.Context, err error) { dropped <- err }))
		require.ErrorIs(t, err, millrace.ErrTimeout)
		assert.Equal(t, 2*time.Second, time.Since(start))
		assert.ErrorIs(t, <-dropped, errPlanted)
	})
}

func TestUsingOfWindowsCompletesAheadOfTheirReaders(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		windows, err := using(using(flux.Range(0, 4).Window(2), nil), nil).ToSlice(t.Context())
		require.NoError(t, err)
		assert.Len(t, windows, 2)
	})
}

func using[T any](body flux.Flux[T], releaseError error) flux.Flux[T] {
	return flux.Using(
		func(context.Context) (int, error) { return 0, nil },
		func(int) flux.Flux[T] { return body },
		func(context.Context, int) error { return releaseError },
	)
}

// deaf is a call that ignores its context.
func deaf(d time.Duration, on schedulers.Scheduler) mono.Mono[int] {
	return mono.FromFunc(func(context.Context) (int, error) { time.Sleep(d); return 1, nil }).SubscribeOn(on)
}

func transaction(work mono.Mono[int], release func(outcome error) mono.Mono[int]) mono.Mono[int] {
	return mono.UsingWhen(mono.Just(0), func(int) mono.Mono[int] { return work },
		func(_ int, outcome error) mono.Mono[int] { return release(outcome) })
}

func TestNothingCommitsOnceTheConsumerHasGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		outcomes, io := make(chan error, 1), schedulers.BoundedElastic()
		_, err := transaction(deaf(time.Minute, io).Or(deaf(time.Second, io)), func(outcome error) mono.Mono[int] {
			outcomes <- outcome
			return mono.Empty[int]()
		}).Timeout(2 * time.Second).Block(t.Context())
		require.ErrorIs(t, err, millrace.ErrTimeout)
		assert.ErrorIs(t, <-outcomes, context.Canceled)
	})
}

func TestACompletionThatWaitedGoesOnWhereTheChainSays(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		losers, home := schedulers.NewSingle("losers"), schedulers.NewSingle("home")
		race := deaf(time.Minute, losers).Or(deaf(time.Second, schedulers.BoundedElastic())).PublishOn(home)
		running, err := transaction(race, func(error) mono.Mono[int] { return mono.Empty[int]() }).
			Map(func(int) int { return home.Stats().Running }).Block(t.Context())
		require.NoError(t, err)
		assert.Equal(t, 1, running)
	})
}

func TestCompletionsThatWaitedForOneCacheGoOnSideBySide(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cached := deaf(time.Second, schedulers.BoundedElastic()).DoFinally(func(error) { time.Sleep(time.Second) }).Cache()
		start := time.Now()
		var readers sync.WaitGroup
		for range 5 {
			readers.Go(func() {
				_, err := using(flux.From(cached), nil).DoOnComplete(func() { time.Sleep(time.Minute) }).ToSlice(t.Context())
				assert.NoError(t, err)
			})
		}
		readers.Wait()
		assert.Equal(t, 2*time.Second+time.Minute, time.Since(start))
	})
}

func TestAReleaseAfterTheCallHasReturnedRunsToItsEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		released, io := make(chan int), schedulers.BoundedElastic()
		handle := transaction(deaf(time.Minute, io).Timeout(time.Second).OnErrorReturn(0), func(error) mono.Mono[int] {
			return mono.Just(0).Timeout(time.Hour).Then(deaf(time.Second, io)).DoOnNext(func(v int) { released <- v })
		}).Timeout(2*time.Second).OnErrorComplete().SubscribeFunc(t.Context(), nil, nil, nil)
		require.NoError(t, handle.Wait())
		assert.Equal(t, 1, <-released)
	})
}

func TestTheContextOfAcquireOutlivesTheRelease(t *testing.T) {
	type ctx = context.Context
	begin := mono.FromFunc(func(c ctx) (ctx, error) { return c, nil })
	for name, acquire := range map[string]mono.Mono[ctx]{
		"alone":       begin,
		"DelayUntil":  begin.DoOnCancel(func() {}).DelayUntil(mono.Just[ctx]),
		"FlatMapMany": flux.FlatMapMany(begin, func(c ctx) flux.Flux[ctx] { return flux.Just(c, c) }).Last(),
	} {
		synctest.Test(t, func(t *testing.T) {
			_, err := mono.UsingWhen(acquire, func(ctx) mono.Mono[int] { return mono.Just(1) },
				func(acquired ctx, _ error) mono.Mono[int64] {
					return mono.Delay(time.Second).TryMap(func(ctx, int64) (int64, error) { return 0, acquired.Err() })
				}).Block(t.Context())
			assert.NoError(t, err, name)
		})
	}
}

func TestABodyThatSucceededNeedsNoFurtherSlot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := schedulers.NewSingle("draining")
		time.AfterFunc(time.Second, func() { assert.NoError(t, pool.Shutdown(t.Context())) })
		got, err := using(flux.From(deaf(time.Minute, pool)).DoFinally(func(error) {}), nil).ToSlice(t.Context())
		require.NoError(t, err)
		assert.Equal(t, []int{1}, got)
	})
}

func TestUsingCompletesAheadOfAGroupThatIsReadOutsideIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		endless := func(v int) flux.Flux[intGroup] {
			return using(flux.Interval(time.Second).Map(func(int64) int { return v }).GroupBy(modulo(3)).Take(1), nil)
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		got, err := endless(1).ConcatWith(endless(2)).FlatMap(func(g intGroup) intFlux { return g.Flux }, 2).
			Filter(func(v int) bool { return v == 2 }).Next().Block(ctx)
		require.NoError(t, err)
		assert.Equal(t, 2, got)
	})
}

func TestGroupsThatWereLeftInsideUsingDoNotHoldUpItsRelease(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		groups := flux.Interval(time.Second).Map(func(v int64) int { return int(v) }).GroupBy(modulo(3))
		count := groups.CollectMap(func(g intGroup) int { return g.Key }).
			FlatMap(func(all map[int]intGroup) mono.Mono[int] { return mono.Just(len(all)) })
		began := time.Now()
		_, err := using(flux.From(count).TakeUntilOther(mono.Delay(time.Minute)), nil).TimeoutTotal(time.Hour).ToSlice(t.Context())
		require.NoError(t, err)
		assert.Equal(t, time.Minute, time.Since(began))
	})
}
