package flux_test

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"sync/atomic"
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

type (
	intFlux  = flux.Flux[int]
	intGroup = flux.Group[int, int]
)

func modulo(n int) func(int) int { return func(i int) int { return i % n } }

func ungroup(g intGroup) intFlux { return g.Flux }

func listOfWindow[T any](w flux.Flux[T]) mono.Mono[[]T] { return w.CollectList() }

func TestGroupByWithMoreKeysThanConcurrencyProgressesOrNamesTheCause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		got, err := flux.Range(0, 200).GroupBy(modulo(10)).FlatMap(ungroup, 2).ToSlice(t.Context())
		require.NoError(t, err)
		assert.Len(t, got, 200)

		groups := flux.Range(0, 10_000).GroupBy(modulo(10))
		for _, stuck := range []intFlux{
			groups.FlatMap(ungroup, 2),
			groups.ConcatMap(ungroup),
			groups.PublishOn(schedulers.Parallel()).FlatMap(ungroup, 2),
			groups.FlatMap(ungroup, 2).SubscribeOn(schedulers.Parallel()),
			groups.FlatMap(func(g intGroup) mono.Mono[int] { return g.MapAsync(echo, 2).Last() }, 2),
		} {
			_, err = stuck.ToSlice(t.Context())
			assert.ErrorIs(t, err, millrace.ErrOverflow)
			assert.ErrorContains(t, err, "MapAsyncByKey")
		}
	})
}

func TestRoutersTakeASlowConsumerForBackpressure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slow := func(w intFlux) mono.Mono[[]int] { return w.CollectList().DelayElement(time.Hour) }
		got, err := flux.Range(0, 3000).Window(300).ConcatMap(slow).ToSlice(t.Context())
		require.NoError(t, err)
		assert.Len(t, got, 10)

		all, err := flux.Range(0, 1000).GroupBy(modulo(3)).FlatMap(ungroup, 3).DelayElements(time.Hour).ToSlice(t.Context())
		require.NoError(t, err)
		assert.Len(t, all, 1000)
	})
}

func TestRoutersDiscardWhatNobodySubscribesTo(t *testing.T) {
	source := flux.Range(0, 2000)
	groups := source.GroupBy(modulo(2))
	for name, c := range map[string]struct {
		f         intFlux
		discarded int32
	}{
		"filtered group": {groups.Filter(func(g intGroup) bool { return g.Key == 0 }).FlatMap(ungroup, 2), 1000},
		"ignored group": {groups.FlatMap(func(g intGroup) intFlux {
			if g.Key == 0 {
				return g.Flux
			}
			return flux.Empty[int]()
		}, 2), 1000},
		"keys only":       {groups.Map(func(g intGroup) int { return g.Key }), 2000},
		"first group":     {groups.Take(1).FlatMap(ungroup, 1), 1000},
		"ignored windows": {source.Window(3).Map(func(intFlux) int { return 0 }), 2000},
		"behind a queue":  {source.Window(3).PublishOn(schedulers.Parallel()).Map(func(intFlux) int { return 0 }), 2000},
		"heads only":      {source.Window(4).ConcatMap(func(w intFlux) intFlux { return w.Take(1) }), 1500},
	} {
		synctest.Test(t, func(t *testing.T) {
			var discarded atomic.Int32
			_, err := c.f.DoOnDiscard(func(int) { discarded.Add(1) }).ToSlice(t.Context())
			assert.NoError(t, err, name)
			assert.Equal(t, c.discarded, discarded.Load(), name)
		})
	}
}

func TestWindowsOutliveTheOuterStreamAndThenCancelTheSource(t *testing.T) {
	for _, windows := range []flux.Flux[intFlux]{
		flux.Range(0, math.MaxInt).Window(500).Take(2),
		flux.Range(0, math.MaxInt).Window(500).Take(2).PublishOn(schedulers.Parallel()),
	} {
		got, err := windows.ConcatMap(func(w intFlux) mono.Mono[int] { return w.Last() }).ToSlice(t.Context())
		require.NoError(t, err)
		assert.Equal(t, []int{499, 999}, got)
	}
}

func TestAWindowCanBeReadWithinForEach(t *testing.T) {
	total := 0
	require.NoError(t, flux.Range(0, 5000).Window(1000).ForEach(t.Context(), func(w intFlux) error {
		return w.ForEach(t.Context(), func(int) error { total++; return nil })
	}))
	assert.Equal(t, 5000, total)
}

func TestAWindowCanBeReadLaterButOnlyOnce(t *testing.T) {
	windows, err := flux.Range(0, 5).Window(3).ToSlice(t.Context())
	require.NoError(t, err)
	got, err := windows[1].ToSlice(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []int{3, 4}, got)
	_, err = windows[1].ToSlice(t.Context())
	assert.ErrorContains(t, err, "one subscriber")
}

func TestWindowsAndGroupsMayBeCollectedAndReadLater(t *testing.T) {
	const count = 20_000
	source := flux.Range(0, count)
	for name, streams := range map[string]flux.Flux[intFlux]{
		"Window":  source.Window(10),
		"GroupBy": source.GroupBy(func(i int) int { return i / 7000 }).Map(ungroup),
	} {
		inBubble(t, name, func(t *testing.T) {
			collected, err := streams.ToSlice(t.Context())
			require.NoError(t, err)
			got, err := flux.FromSlice(collected).ConcatMap(flux.Self).ToSlice(t.Context())
			require.NoError(t, err)
			assert.Equal(t, firstInts(count), got)
		})
	}
}

func TestASlowCollectorOfWindowsSlowsTheSource(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var produced atomic.Int32
		_, err := flux.Range(0, 1_000_000).DoOnNext(func(int) { produced.Add(1) }).Window(10).DelayElements(time.Hour).Take(100).ToSlice(t.Context())
		require.NoError(t, err)
		assert.Less(t, produced.Load(), int32(10_000))
	})
}

func TestAGroupThatIsHandedToAnotherReaderMayWaitForIt(t *testing.T) {
	for _, delay := range []time.Duration{time.Millisecond, time.Hour} {
		inBubble(t, delay.String(), func(t *testing.T) {
			var handedOver *mono.Future[int64]
			got, err := flux.Range(0, 2000).GroupBy(modulo(2)).FlatMap(func(g intGroup) intFlux {
				if g.Key == 1 {
					return g.Flux
				}
				handedOver = g.DelaySubscription(delay).Count().ToFuture(t.Context())
				return flux.Empty[int]()
			}, 1).ToSlice(t.Context())
			require.NoError(t, err)
			assert.Len(t, got, 1000)
			count, err := handedOver.Get()
			require.NoError(t, err)
			assert.EqualValues(t, 1000, count)
		})
	}
}

func TestTimedWindows(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source := everySecond(7, new(atomic.Int32))
		closing := func(int64) flux.Flux[int64] { return flux.Interval(3 * time.Second) }
		for _, c := range []struct {
			windows flux.Flux[intFlux]
			want    string
		}{
			{source.WindowTimeout(2, time.Hour), "[[0 1] [2 3] [4 5] [6]]"},
			{source.WindowTimeout(9, 2500*time.Millisecond), "[[0 1 2] [3 4 5] [6]]"},
			{source.WindowEvery(2300 * time.Millisecond), "[[0 1] [2 3] [4 5] [6]]"},
			{source.WindowEvery(307 * time.Millisecond), "[[0] [1] [2] [3] [4] [5] [6]]"},
			{source.WindowWhen(flux.Interval(2100*time.Millisecond), closing, 4), "[[2 3 4] [4 5 6] [6]]"},
		} {
			got, err := c.windows.FlatMapSequential(listOfWindow[int], 4).ToSlice(t.Context())
			require.NoError(t, err)
			assert.Equal(t, c.want, fmt.Sprint(got))
		}
	})
}

func TestGroupsStartWhileTheSourceWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ch := make(chan int, 3)
		ch <- 0
		ch <- 1
		ch <- 2
		got, err := flux.FromChan(ch).GroupBy(modulo(3), flux.Prefetch(1)).FlatMap(ungroup, 3).Take(3).ToSlice(t.Context())
		require.NoError(t, err)
		assert.ElementsMatch(t, []int{0, 1, 2}, got)
	})
}

func TestParallelSpreadsSkewedWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		got, err := flux.Range(0, 40).Parallel(2).RunOn(schedulers.BoundedElastic()).
			DoOnNext(func(i int) { time.Sleep(time.Duration(i%2) * time.Second) }).
			Ordered(cmp.Compare).ToSlice(t.Context())
		require.NoError(t, err)
		assert.Len(t, got, 40)
		assert.IsIncreasing(t, got)
		assert.LessOrEqual(t, time.Since(start), 11*time.Second)
	})
}

func TestParallelComposes(t *testing.T) {
	rails := flux.Range(0, 10).Parallel(3).Transform(func(p flux.ParallelFlux[int]) flux.ParallelFlux[int] { return p.Map(modulo(2)) })
	assert.Equal(t, 3, rails.As(func(p flux.ParallelFlux[int]) int { return p.Parallelism() }))
	sum, err := rails.Reduce(func(a, b int) int { return a + b }).Block(t.Context())
	require.NoError(t, err)
	assert.Equal(t, 5, sum)
	_, err = flux.Just(1).Parallel(0).Sequential().ToSlice(t.Context())
	assert.ErrorContains(t, err, "Parallel: rails is 0")
}

func BenchmarkRouters(b *testing.B) {
	for name, build := range map[string]func(intFlux) intFlux{
		"Window100":   func(f intFlux) intFlux { return f.Window(100).ConcatMap(func(w intFlux) intFlux { return w }) },
		"GroupBy16":   func(f intFlux) intFlux { return f.GroupBy(modulo(16)).FlatMap(ungroup, 16) },
		"GroupBy1000": func(f intFlux) intFlux { return f.GroupBy(modulo(1000)).FlatMap(ungroup, 1000) },
		"Parallel2":   func(f intFlux) intFlux { return f.Parallel(2).RunOn(schedulers.Parallel()).Sequential() },
	} {
		b.Run(name, func(b *testing.B) {
			require.NoError(b, build(flux.Range(0, b.N)).ForEach(b.Context(), func(int) error { return nil }))
		})
	}
}

func BenchmarkParallelSkewedWork(b *testing.B) {
	work := func(i int) int {
		for range 2000 + i%2*40_000 {
			i = i*31 + 7
		}
		return i
	}
	for _, rails := range []int{1, 2} {
		b.Run(fmt.Sprint(rails, "rails"), func(b *testing.B) {
			require.NoError(b, flux.Range(0, b.N).Parallel(rails).RunOn(schedulers.Parallel()).Map(work).
				Sequential().ForEach(b.Context(), func(int) error { return nil }))
		})
	}
}

func TestARoutersErrorIsNotAlsoLogged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx := streamctx.WithDroppedErrorHook(t.Context(), func(_ context.Context, err error) { t.Error("the hook got", err) })
		source := flux.Concat(everySecond(3, new(atomic.Int32)), flux.Error[int](io.EOF).DelaySubscription(time.Second))
		for _, f := range []intFlux{
			source.GroupBy(modulo(2)).FlatMap(ungroup, 2),
			source.Window(2).ConcatMap(func(w intFlux) intFlux { return w }),
			source.Parallel(3).RunOn(schedulers.Parallel()).Sequential(),
			source.PublishWith(func(f intFlux) intFlux { return flux.Merge(f, f) }),
		} {
			_, err := f.ToSlice(ctx)
			assert.ErrorIs(t, err, io.EOF)
		}
	})
}

func TestTakingOneGroupOfAnEndlessSourceEnds(t *testing.T) {
	_, err := flux.Range(0, math.MaxInt).GroupBy(func(i int) bool { return i == 0 }).Take(1).ToSlice(t.Context())
	require.NoError(t, err)
}
