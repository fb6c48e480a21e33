package flux_test

import (
	"context"
	"math"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
)

// endless are sources that always have an element at hand.
var endless = map[string]ints{
	"Range":    flux.Range(0, math.MaxInt),
	"hidden":   flux.Range(0, math.MaxInt).Hide(),
	"Repeat":   flux.Just(0, 1).Repeat(math.MaxInt),
	"Generate": flux.Generate(0, func(context.Context, *int) (int, bool, error) { return 0, true, nil }),
	"FromSeq":  naturals(new(atomic.Int64)),
}

func TestASourceWithElementsAtHandDoesNotDrownOutAnother(t *testing.T) {
	for name, source := range endless {
		inBubble(t, name+"/an error", func(t *testing.T) {
			failing := flux.Error[int](errPlanted)
			for operator, f := range map[string]ints{
				"TakeUntilOther": source.TakeUntilOther(failing),
				"SkipUntilOther": source.SkipUntilOther(failing),
				"WithLatestFrom": source.WithLatestFrom(failing, plus),
				"SampleBy":       source.SampleBy(failing),
				"Merge":          source.MergeWith(failing),
			} {
				assert.ErrorIs(t, f.ForEach(t.Context(), func(int) error { return nil }), errPlanted, operator)
			}
		})
		inBubble(t, name+"/Merge", func(t *testing.T) {
			found, err := flux.HasElement(source.MergeWith(flux.Just(-1)), -1).Block(t.Context())
			require.NoError(t, err)
			assert.True(t, found)
		})
		inBubble(t, name+"/WithLatestFrom", func(t *testing.T) {
			got, err := source.Take(1).WithLatestFrom(flux.Just(7), plus).Count().Block(t.Context())
			require.NoError(t, err)
			assert.EqualValues(t, 1, got)
		})
		inBubble(t, name+"/TakeFor", func(t *testing.T) {
			got, err := source.TakeFor(2500 * time.Millisecond).DoOnNext(func(int) { time.Sleep(time.Second) }).ToSlice(t.Context())
			require.NoError(t, err)
			assert.Len(t, got, 3)
		})
	}
}

func TestCombineLatestSendsOnlyPairsThatWereTheLatest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tens := flux.Merge(valueAfter(1*time.Second, 10), valueAfter(4*time.Second, 20), valueAfter(5*time.Second, 30))
		ones := flux.Merge(valueAfter(2*time.Second, 1), valueAfter(3*time.Second, 2), valueAfter(6*time.Second, 3))
		got, err := flux.CombineLatest2(tens, ones, plus).DelayElements(time.Minute).ToSlice(t.Context())
		require.NoError(t, err)
		assert.Equal(t, []int{11, 12, 22, 32, 33}, got)
	})
}

func TestAnIteratorMayBeStartedOnALockedThreadAndResumedElsewhere(t *testing.T) {
	for name, source := range map[string]ints{
		"FromSeq":         flux.FromSeq(slices.Values(firstInts(3))),
		"ZipWithIterable": flux.Just(0, 0, 0).ZipWithIterable(slices.Values(firstInts(3)), plus),
		"Create": flux.Create(func(_ context.Context, emit func(int) bool) error {
			slices.Values(firstInts(3))(emit)
			return nil
		}),
	} {
		inBubble(t, name, func(t *testing.T) {
			started := make(chan *manual[int])
			go func() {
				runtime.LockOSThread()
				defer runtime.UnlockOSThread()
				reader := subscribeManually[int](t.Context(), source)
				reader.Request(1)
				started <- reader
			}()
			reader := <-started
			reader.Request(9)
			synctest.Wait()
			assert.Equal(t, firstInts(3), reader.seen())
		})
	}
}

func TestAbsurdSizesAndZeroOptionsAreInvalidArguments(t *testing.T) {
	source := flux.Range(0, 3)
	for name, f := range map[string]ints{
		"Parallel":  source.Parallel(math.MaxInt).Sequential(),
		"MapAsync":  source.MapAsync(echo, 2, flux.Option{}),
		"MergeWith": source.MergeWith(source, flux.Option{}),
		"ZipWith":   source.ZipWith(source, plus, flux.Option{}),
		"GroupBy":   source.GroupBy(remainder(2), flux.Option{}).FlatMap(flux.Self, 2),
		"Share":     source.Share(flux.Option{}),
	} {
		_, err := f.ToSlice(t.Context())
		assert.ErrorIs(t, err, millrace.ErrInvalidArgument, name)
	}
}

func TestAZipStartsSourcesThatBlockTogether(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slow := flux.Create(func(_ context.Context, emit func(int) bool) error {
			time.Sleep(5 * time.Second)
			emit(1)
			return nil
		})
		began := time.Now()
		got, err := slow.ZipWith(slow, plus).ToSlice(t.Context())
		require.NoError(t, err)
		assert.Equal(t, []int{2}, got)
		assert.Equal(t, 5*time.Second, time.Since(began))
	})
}

func TestOpeningsThatAreAlwaysDueDoNotStarveTheSource(t *testing.T) {
	slowly := func(int64) mono.Mono[int64] {
		time.Sleep(time.Minute)
		return mono.Delay(90 * time.Second)
	}
	openings := flux.IntervalAfter(0, 7*time.Second)
	for name, cut := range map[string]func(ints) flux.Flux[[]int]{
		"BufferWhen": func(f ints) flux.Flux[[]int] { return f.BufferWhen(openings, slowly, 8) },
		"WindowWhen": func(f ints) flux.Flux[[]int] {
			return f.WindowWhen(openings, slowly, 8).FlatMap(func(w ints) mono.Mono[[]int] { return w.CollectList() }, 8)
		},
	} {
		for kind, source := range map[string]func() ints{
			"a list":    func() ints { return flux.Range(0, 1000).DelaySubscription(time.Second) },
			"a channel": func() ints { return flux.FromChan(filledChan(1000)).DelaySubscription(time.Second) },
		} {
			inBubble(t, name+" of "+kind, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), 24*time.Hour)
				defer cancel()
				batches, err := cut(source()).ToSlice(ctx)
				require.NoError(t, err)
				assert.Equal(t, firstInts(1000), slices.Compact(slices.Sorted(slices.Values(slices.Concat(batches...)))))
			})
		}
	}
}
