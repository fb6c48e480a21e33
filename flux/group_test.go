package flux_test

import (
	"context"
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

func remainder(n int) func(int) int { return func(v int) int { return v % n } }

func TestAGroupOrWindowMayTakeAnHourToOpen(t *testing.T) {
	source := flux.Range(0, 1000)
	for name, streams := range map[string]flux.Flux[ints]{
		"GroupBy":       source.GroupBy(remainder(3)).Map(func(g intGroup) ints { return g.Flux }),
		"Window":        source.Window(400),
		"WindowTimeout": source.WindowTimeout(400, time.Minute),
	} {
		for how, late := range map[string]func(ints) ints{
			"timer":    func(f ints) ints { return f.DelaySubscription(time.Hour) },
			"callback": func(f ints) ints { time.Sleep(time.Hour); return f },
		} {
			inBubble(t, name+"/"+how, func(t *testing.T) {
				got, err := flux.Sum(streams.FlatMap(late, 3)).Block(t.Context())
				require.NoError(t, err)
				assert.Equal(t, 999*1000/2, got)
			})
		}
	}
}

func TestMoreKeysThanSlotsFailsAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		_, err := flux.Range(0, 10_000).GroupBy(remainder(5)).FlatMap(flux.Self, 2).ToSlice(t.Context())
		assert.ErrorIs(t, err, millrace.ErrOverflow)
		assert.ErrorContains(t, err, "MapAsyncByKey")
		assert.Zero(t, time.Since(began))
	})
}

func TestMoreKeysThanSlotsFailsBehindATimedStageUnlessGroupsEndEarly(t *testing.T) {
	groups := flux.Range(0, 2000).GroupBy(remainder(50))
	for name, timed := range map[string]func(intGroup) ints{
		"Sample":        func(g intGroup) ints { return g.Sample(time.Second) },
		"Debounce":      func(g intGroup) ints { return g.Debounce(time.Second) },
		"Throttle":      func(g intGroup) ints { return g.Throttle(time.Second) },
		"DelayElements": func(g intGroup) ints { return g.DelayElements(time.Second) },
		"DelaySequence": func(g intGroup) ints { return g.DelaySequence(time.Second) },
	} {
		inBubble(t, name, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
			defer cancel()
			_, err := groups.FlatMap(timed, 4).ToSlice(ctx)
			require.ErrorIs(t, err, millrace.ErrOverflow)

			_, err = groups.FlatMap(func(g intGroup) ints { return timed(g).Take(1) }, 4).ToSlice(ctx)
			require.NoError(t, err)
		})
	}
}

func TestWhatACancelledGroupHeldStartsANewOne(t *testing.T) {
	for name, read := range map[string]func(intGroup) ints{
		"Take":      func(g intGroup) ints { return g.Take(3) },
		"Next":      func(g intGroup) ints { return flux.From(g.Next()) },
		"late Take": func(g intGroup) ints { return g.Take(3).DelaySubscription(time.Second) },
		"slow Take": func(g intGroup) ints { return g.Take(3).DelayElements(time.Second) },
		"TakeUntil": func(g intGroup) ints { return g.TakeUntil(func(v int) bool { return v%7 == 0 }) },
		"TakeFor":   func(g intGroup) ints { return g.TakeFor(time.Second) },
	} {
		for slots := 1; slots <= 4; slots += 3 {
			inBubble(t, name, func(t *testing.T) {
				got, err := flux.Range(0, 200).GroupBy(remainder(4)).FlatMap(read, slots).ToSlice(t.Context())
				require.NoError(t, err)
				assert.ElementsMatch(t, firstInts(200), got, "with %d slots", slots)
			})
		}
	}
}

func TestIdleTimeoutFreesSlotsAndLosesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		got, err := flux.Range(0, 2000).GroupBy(remainder(50), flux.IdleTimeout(time.Second)).FlatMap(flux.Self, 4).ToSlice(t.Context())
		require.NoError(t, err)
		require.Len(t, got, 2000)
		sent := make([]int, 50)
		for _, v := range got {
			require.Equal(t, sent[v%50], v/50, "the order within key %d", v%50)
			sent[v%50]++
		}
	})
}

func TestIdleTimeoutCountsFromTheLastElement(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gaps := flux.Just(0, 2, 2, 4, 1).ConcatMap(func(gap int) ints { return valueAfter(time.Duration(gap)*time.Second, gap) })
		got, err := gaps.GroupBy(remainder(1), flux.IdleTimeout(3*time.Second)).
			ConcatMap(func(g intGroup) mono.Mono[[]int] { return g.CollectList() }).ToSlice(t.Context())
		require.NoError(t, err)
		assert.Equal(t, [][]int{{0, 2, 2}, {4, 1}}, got)
	})
}

func TestAGroupByThatHasEndedLetsGoOfItsSourceAtOnce(t *testing.T) {
	for name, end := range map[string]func(flux.Flux[intGroup]) ints{
		"Take below": func(groups flux.Flux[intGroup]) ints { return groups.FlatMap(flux.Self, 2).Take(1) },
		"unread": func(groups flux.Flux[intGroup]) ints {
			return groups.Take(1).Map(func(g intGroup) int { return g.Key })
		},
		"Filter": func(groups flux.Flux[intGroup]) ints {
			return groups.Filter(func(g intGroup) bool { return g.Key == 1 }).FlatMap(flux.Self, 2).Take(1)
		},
	} {
		inBubble(t, name, func(t *testing.T) {
			var released atomic.Bool
			source := flux.Range(0, 4).ConcatWith(flux.Never[int]()).DoFinally(func(error) { released.Store(true) })
			began := time.Now()
			_, err := end(source.GroupBy(remainder(2))).ToSlice(t.Context())
			require.NoError(t, err)
			assert.True(t, released.Load())
			assert.Zero(t, time.Since(began))
		})
	}
}

func TestAFinishedInnerStreamKeepsNoMemory(t *testing.T) {
	for name, inner := range map[string]ints{
		"filtered group": flux.Range(0, 4).GroupBy(remainder(2)).Filter(func(g intGroup) bool { return g.Key == 0 }).FlatMap(flux.Self, 2),
		"PublishWith":    flux.Range(0, 4).PublishWith(func(f ints) ints { return f.MergeWith(f) }),
	} {
		t.Run(name, func(t *testing.T) {
			const runs = 1000
			var heap []int64
			require.NoError(t, flux.Range(0, runs+1).ConcatMap(func(run int) ints {
				if run%runs == 0 {
					heap = append(heap, liveHeap())
				}
				return inner
			}).ForEach(t.Context(), func(int) error { return nil }))
			assert.Less(t, (heap[1]-heap[0])/runs, int64(500), "bytes for each run")
		})
	}
}

func TestReplayWithATTLIsPacedByASlowSubscriber(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var produced atomic.Int64
		source := countSeconds(10_000).DoOnNext(func(int) { produced.Add(1) })
		reader := subscribeManually[int](t.Context(), source.Replay(flux.TTL(time.Second)).RefCount(1, 0))
		defer reader.Cancel()
		reader.Request(1)
		time.Sleep(24 * time.Hour)
		assert.Less(t, produced.Load(), int64(1000))
	})
}

func TestAWindowThatIsDiscardedInAQueueDoesNotHoldUpARelease(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		firstOfAll := flux.Range(0, 6).Window(2).LimitRate(8).ConcatMap(func(w ints) ints { return w.DelayElements(time.Second) }).Take(1)
		began := time.Now()
		got, err := flux.Using(
			func(context.Context) (int, error) { return 0, nil },
			func(int) ints { return firstOfAll },
			func(context.Context, int) error { return nil },
		).DoOnDiscard(func(int) {}).ToSlice(t.Context())
		require.NoError(t, err)
		assert.Equal(t, []int{0}, got)
		assert.Equal(t, time.Second, time.Since(began))
	})
}

func TestOverlappingSpansLeaveNoGapForASlowConsumer(t *testing.T) {
	source := flux.Interval(100*time.Millisecond + 1).Take(100)
	openings, closing := flux.IntervalAfter(0, time.Second), func(int64) mono.Mono[int64] { return mono.Delay(1500 * time.Millisecond) }
	for name, batches := range map[string]flux.Flux[[]int64]{
		"BufferWhen": source.BufferWhen(openings, closing, 4),
		"WindowWhen": source.WindowWhen(openings, closing, 4).FlatMap(func(w flux.Flux[int64]) mono.Mono[[]int64] { return w.CollectList() }, 4),
	} {
		inBubble(t, name, func(t *testing.T) {
			for range 200 { // the consumer returns at the instant of an opening, and either may come first
				seen := map[int64]bool{}
				require.NoError(t, batches.ForEach(t.Context(), func(batch []int64) error {
					for _, v := range batch {
						seen[v] = true
					}
					time.Sleep(5 * time.Second)
					return nil
				}))
				require.Equal(t, 100, len(seen)) //nolint:testifylint // Len would print them all
			}
		})
	}
}

func TestALongListSharesItsPoolHoweverItIsAsked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := schedulers.NewBoundedElastic("io", 1, 10)
		defer pool.Close()
		slow := flux.Range(0, 20_000).DoOnNext(func(int) { time.Sleep(time.Millisecond) })
		long := slow.ConcatMap(func(v int) ints { return flux.Just(v, v) }).SubscribeOn(pool).Count().ToFuture(t.Context())
		began := time.Now()
		_, err := mono.Just(1).SubscribeOn(pool).Block(t.Context())
		require.NoError(t, err)
		assert.Less(t, time.Since(began), 2*time.Second)
		count, err := long.Get()
		require.NoError(t, err)
		assert.EqualValues(t, 40_000, count)
	})
}

func TestWindowsAreKnownBehindAStageThatHidesTheirSource(t *testing.T) {
	type windows = flux.Flux[ints]
	for name, hide := range map[string]func(windows) windows{
		"Defer":       func(w windows) windows { return flux.Defer(func(context.Context) windows { return w }) },
		"FlatMapMany": func(w windows) windows { return flux.FlatMapMany(mono.Just(0), func(int) windows { return w }) },
	} {
		inBubble(t, name+" lets them be collected", func(t *testing.T) {
			all, err := hide(flux.Range(0, 1000).Window(2)).TimeoutTotal(time.Hour).ToSlice(t.Context())
			require.NoError(t, err)
			got, err := flux.FromSlice(all).ConcatMap(flux.Self[ints]).ToSlice(t.Context())
			require.NoError(t, err)
			assert.Equal(t, firstInts(1000), got)
		})
		inBubble(t, name+" tells those that are discarded", func(t *testing.T) {
			first := hide(flux.Range(0, 6).Window(2)).LimitRate(8).ConcatMap(func(w ints) ints { return w.DelayElements(time.Second) }).Take(1)
			began := time.Now()
			_, err := flux.Using(
				func(context.Context) (int, error) { return 0, nil },
				func(int) ints { return first },
				func(context.Context, int) error { return nil },
			).DoOnDiscard(func(int) {}).ToSlice(t.Context())
			require.NoError(t, err)
			assert.Equal(t, time.Second, time.Since(began))
		})
	}
}
