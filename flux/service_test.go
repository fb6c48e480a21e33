package flux_test

import (
	"context"
	"errors"
	"math"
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
	"github.com/millrace-go/millrace/resilience"
	"github.com/millrace-go/millrace/schedulers"
)

func TestACrawlKeepsEverySlotBusyAndEnds(t *testing.T) {
	for _, concurrency := range []int{1, 8} {
		synctest.Test(t, func(t *testing.T) {
			const fanOut, pages = 100, 1 + 100 + 100*100 // more links on a page than the prefetch
			var mu sync.Mutex
			var running, peak int
			count := func(change int) {
				mu.Lock()
				defer mu.Unlock()
				running += change
				peak = max(peak, running)
			}
			began := time.Now()
			found, err := flux.Just(0).ExpandConcurrently(func(page int) flux.Flux[int] {
				if page > fanOut {
					return flux.Empty[int]()
				}
				fetch := mono.FromFunc(func(context.Context) (int, error) {
					count(1)
					defer count(-1)
					time.Sleep(time.Second)
					return page*fanOut + 1, nil
				}).SubscribeOn(schedulers.BoundedElastic())
				return flux.FlatMapMany(fetch, func(first int) flux.Flux[int] { return flux.Range(first, fanOut) })
			}, concurrency).Distinct(flux.Self).Count().Block(t.Context())
			require.NoError(t, err)
			assert.EqualValues(t, pages, found)
			assert.Equal(t, concurrency, peak)
			assert.Equal(t, time.Duration(1+(fanOut+concurrency-1)/concurrency)*time.Second, time.Since(began))
		})
	}
}

func TestAnEndlessExpansionStopsWithItsConsumer(t *testing.T) {
	last, err := flux.Just(0).ExpandConcurrently(func(n int) mono.Mono[int] { return mono.Just(n + 1) }, 4).Take(100_000).Last().Block(t.Context())
	require.NoError(t, err)
	assert.Equal(t, 99_999, last)
}

func TestAWeightedBatchIsCutByWeightSizeOrTime(t *testing.T) {
	for name, c := range map[string]struct {
		weights []int
		want    [][]int
		took    time.Duration
	}{
		"an exact fit goes at once": {[]int{4, 6}, [][]int{{4, 6}}, 0},
		"a light one waits":         {[]int{4, 5}, [][]int{{4, 5}}, time.Second},
		"no weight at all":          {[]int{0, 0, 0}, [][]int{{0, 0, 0}}, 0},
		"the rest starts the next":  {[]int{6, 6, 1}, [][]int{{6}, {6, 1}}, time.Second},
		"no overflow":               {[]int{1, math.MaxInt}, [][]int{{1}, {math.MaxInt}}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				began, weighed := time.Now(), 0
				got, err := flux.FromSlice(c.weights).ConcatWith(flux.Never[int]()).
					BufferWeighted(3, 10, func(w int) int { weighed++; return w }, time.Second).Take(len(c.want)).ToSlice(t.Context())
				require.NoError(t, err)
				assert.Equal(t, c.want, got)
				assert.Equal(t, c.took, time.Since(began))
				assert.Len(t, c.weights, weighed)
			})
		})
	}
	_, err := flux.Just(1, -1).BufferWeighted(3, 10, flux.Self, time.Second).ToSlice(t.Context())
	assert.ErrorIs(t, err, millrace.ErrInvalidArgument)
}

func TestAFlushedBatchAndItsErrorWaitForASlowConsumer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lost := errors.New("lost")
		var got [][]int
		err := flux.Just(6, 6, 6).ConcatWith(flux.Error[int](lost)).BufferWeighted(3, 10, flux.Self, time.Hour, flux.FlushOnError()).
			DelayElements(time.Second).
			ForEach(t.Context(), func(batch []int) error { got = append(got, batch); return nil })
		assert.ErrorIs(t, err, lost)
		assert.Equal(t, [][]int{{6}, {6}, {6}}, got)
	})
}

func TestConcatMapReadsAheadOnlyWithAPrefetch(t *testing.T) {
	for want, options := range map[int64][]flux.Option{1: nil, 8: {flux.Prefetch(8)}} {
		synctest.Test(t, func(t *testing.T) {
			var read atomic.Int64
			defer flux.Range(0, 100).DoOnNext(func(int) { read.Add(1) }).
				ConcatMap(func(int) flux.Flux[int] { return flux.Never[int]() }, options...).SubscribeFunc(t.Context(), nil, nil, nil).Cancel()
			synctest.Wait()
			assert.Equal(t, want, read.Load())
		})
	}
}

func TestACacheOfALiveSourceForgetsOldElements(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ticks := flux.Interval(time.Second).Take(20).Cache(flux.MaxAge(3 * time.Second))
		for _, want := range []int64{0, 8, 0} { // the last comes after the run has expired
			first, err := ticks.Next().Block(t.Context())
			require.NoError(t, err)
			assert.Equal(t, want, first)
			time.Sleep(10_500 * time.Millisecond)
			if want == 8 {
				time.Sleep(2 * time.Second)
			}
		}
		time.Sleep(time.Minute)
	})
}

func TestAutoConnectWithZeroStartsWithNoSubscriber(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var runs atomic.Int64
		source := flux.Range(0, 3).DoOnComplete(func() { runs.Add(1) })
		replayed, published := source.Replay().AutoConnect(0), source.Publish().AutoConnect(0)
		synctest.Wait()
		assert.EqualValues(t, 2, runs.Load())
		for _, c := range []struct {
			shared flux.Flux[int]
			want   int
		}{{replayed, 3}, {replayed, 3}, {published, 3}, {published, 0}} {
			got, err := c.shared.ToSlice(t.Context())
			assert.NoError(t, err)
			assert.Len(t, got, c.want)
		}
		assert.EqualValues(t, 2, runs.Load())
	})
}

func TestWhichSpanEachTimeoutLimits(t *testing.T) {
	type F = flux.Flux[int64]
	const s = time.Second
	for name, c := range map[string]struct {
		stream func() F
		busy   time.Duration // the consumer, for each element
		count  int
		took   time.Duration
		err    error
	}{
		"a late first":       {func() F { return flux.Interval(4 * s).TimeoutFirst(3 * s) }, 0, 0, 3 * s, millrace.ErrTimeout},
		"a late second":      {func() F { return flux.IntervalAfter(s, 9*s).TimeoutFirst(3 * s).Take(3) }, 0, 3, 19 * s, nil},
		"a lively long one":  {func() F { return flux.Interval(2 * s).TimeoutTotal(5 * s) }, 0, 2, 5 * s, millrace.ErrTimeout},
		"a short one":        {func() F { return flux.Interval(2 * s).Take(2).TimeoutTotal(5 * s) }, 0, 2, 4 * s, nil},
		"during an element":  {func() F { return flux.Just[int64](1, 2, 3, 4).TimeoutTotal(5 * s) }, 2 * s, 3, 6 * s, millrace.ErrTimeout},
		"its own fallback":   {func() F { return flux.Never[int64]().Timeout(9*s).TimeoutOr(s, flux.Just[int64](1)) }, 0, 1, s, nil},
		"a timeout above":    {func() F { return flux.Never[int64]().Timeout(s).TimeoutOr(9*s, flux.Just[int64](1)) }, 0, 0, s, millrace.ErrTimeout},
		"a Mono's own":       {func() F { return flux.From(mono.Never[int64]().Timeout(9*s).TimeoutOr(s, mono.Just[int64](1))) }, 0, 1, s, nil},
		"one above a Mono's": {func() F { return flux.From(mono.Never[int64]().Timeout(s).TimeoutOr(9*s, mono.Just[int64](1))) }, 0, 0, s, millrace.ErrTimeout},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				began, count := time.Now(), 0
				err := c.stream().ForEach(t.Context(), func(int64) error { count++; time.Sleep(c.busy); return nil })
				assert.ErrorIs(t, err, c.err)
				assert.Equal(t, c.count, count)
				assert.Equal(t, c.took, time.Since(began))
			})
		})
	}
}

func TestARetryUntilTheFirstElementRepeatsNothing(t *testing.T) {
	for _, keep := range []bool{true, false} {
		lost, attempts, sent := errors.New("lost"), 0, 0
		_, err := flux.Defer(func(context.Context) flux.Flux[int] {
			attempts++
			return flux.Range(0, attempts/3).ConcatWith(flux.Error[int](lost))
		}).RetryBackoff(resilience.NewBackoff(10, 0, resilience.UntilFirstElement())).
			Filter(func(int) bool { sent++; return keep }).ToSlice(t.Context())
		assert.Same(t, lost, err)
		assert.Equal(t, 3, attempts)
		assert.Equal(t, 1, sent)
	}
}
