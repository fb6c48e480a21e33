package flux_test

import (
	"context"
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
)

type fallible = func(context.Context, int) (int, error)

func failingAt(bad int, err error) fallible {
	return func(_ context.Context, v int) (int, error) {
		if v == bad {
			return 0, err
		}
		return v, nil
	}
}

// fallibleStages hand each element to a callback that can return an error.
var fallibleStages = map[string]func(ints, fallible) ints{
	"TryMap":            func(f ints, fn fallible) ints { return f.TryMap(fn) },
	"MapAsync":          func(f ints, fn fallible) ints { return f.MapAsync(fn, 2) },
	"MapAsyncUnordered": func(f ints, fn fallible) ints { return f.MapAsyncUnordered(fn, 2) },
	"MapAsyncByKey":     func(f ints, fn fallible) ints { return f.MapAsyncByKey(func(v int) int { return v % 2 }, fn, 2) },
	"rails":             func(f ints, fn fallible) ints { return f.Parallel(2).TryMap(fn).Sequential() },
	"Handle": func(f ints, fn fallible) ints {
		return f.Handle(func(v int, emit func(int)) (bool, error) {
			_, err := fn(context.Background(), v)
			if err == nil {
				emit(v)
			}
			return true, err
		})
	},
	"a Mono's TryMap": func(f ints, fn fallible) ints {
		return f.FlatMap(func(v int) mono.Mono[int] { return mono.Just(v).TryMap(fn) }, 2)
	},
}

// withReasons runs f, and also returns why each element was discarded.
func withReasons(t *testing.T, f ints) (got []int, reasons map[int]millrace.DiscardReason, err error) {
	var mu sync.Mutex
	reasons = map[int]millrace.DiscardReason{}
	got, err = f.DoOnDiscardReason(func(v int, reason millrace.DiscardReason) {
		mu.Lock()
		defer mu.Unlock()
		assert.NotContains(t, reasons, v, "discarded twice")
		reasons[v] = reason
	}).ToSlice(t.Context())
	return got, reasons, err
}

var errWrappedSkip = fmt.Errorf("not for us: %w", millrace.ErrSkip)

func TestErrSkipLeavesOutOneElement(t *testing.T) {
	for name, stage := range fallibleStages {
		inBubble(t, name, func(t *testing.T) {
			got, reasons, err := withReasons(t, stage(flux.Range(0, 5), failingAt(2, errWrappedSkip)))
			require.NoError(t, err)
			assert.ElementsMatch(t, []int{0, 1, 3, 4}, got)
			assert.Equal(t, map[int]millrace.DiscardReason{2: millrace.DiscardSkipped}, reasons)
		})
	}
}

func TestErrSkipFromASourceOrAConsumer(t *testing.T) {
	call := failingAt(2, errWrappedSkip)
	for name, f := range map[string]ints{
		"FromFunc": flux.Range(0, 5).ConcatMap(func(v int) mono.Mono[int] {
			return mono.FromFunc(func(ctx context.Context) (int, error) { return call(ctx, v) })
		}),
		"Go": flux.Range(0, 5).FlatMapSequential(func(v int) mono.Mono[int] {
			return mono.Go(func(ctx context.Context) (int, error) { return call(ctx, v) })
		}, 2),
		"Generate": flux.Generate(-1, func(ctx context.Context, state *int) (int, bool, error) {
			*state++
			v, err := call(ctx, *state)
			return v, *state < 5, err
		}),
	} {
		inBubble(t, name, func(t *testing.T) {
			got, err := f.ToSlice(t.Context())
			require.NoError(t, err)
			assert.Equal(t, []int{0, 1, 3, 4}, got)
		})
	}
	t.Run("ForEach", func(t *testing.T) {
		var seen []int
		require.NoError(t, flux.Range(0, 5).ForEach(t.Context(), func(v int) error {
			seen = append(seen, v)
			return errWrappedSkip
		}))
		assert.Equal(t, firstInts(5), seen)
	})
}

func TestOnlyTheElementWhoseCallbackFailedIsDiscardedAsFailed(t *testing.T) {
	for name, stage := range fallibleStages {
		for how, fn := range map[string]fallible{
			"error": failingAt(2, errPlanted),
			"panic": func(_ context.Context, v int) (int, error) {
				if v == 2 {
					panic(errPlanted)
				}
				return v, nil
			},
		} {
			inBubble(t, name+"/"+how, func(t *testing.T) {
				_, reasons, err := withReasons(t, stage(flux.Range(0, 9), fn))
				assert.ErrorIs(t, err, errPlanted)
				assert.Equal(t, millrace.DiscardFailed, reasons[2])
				delete(reasons, 2)
				for v, reason := range reasons {
					assert.Equal(t, millrace.DiscardCancelled, reason, "element %d", v)
				}
			})
		}
	}
}

func TestWhatAnOperatorIsMeantToLeaveOutIsDiscardedAsFiltered(t *testing.T) {
	source, isZero := flux.Range(0, 2), func(v int) bool { return v == 0 }
	for name, f := range map[string]ints{
		"Filter":         source.Filter(isZero),
		"FilterWhen":     source.FilterWhen(func(v int) mono.Mono[bool] { return mono.Just(v == 0) }),
		"Distinct":       source.Distinct(func(int) int { return 0 }),
		"Skip":           source.Skip(1),
		"SkipWhile":      source.SkipWhile(isZero),
		"SkipLast":       source.SkipLast(1),
		"TakeLast":       source.TakeLast(1),
		"Last":           flux.From(source.Last()),
		"ElementAt":      flux.From(source.ElementAt(1)),
		"Debounce":       source.Debounce(1),
		"SampleFirst":    source.SampleFirst(1),
		"filtered group": source.GroupBy(isZero).Filter(func(g flux.Group[bool, int]) bool { return g.Key }).FlatMap(flux.Self, 2),
	} {
		inBubble(t, name, func(t *testing.T) {
			got, reasons, err := withReasons(t, f)
			require.NoError(t, err)
			require.Len(t, got, 1)
			assert.Equal(t, map[int]millrace.DiscardReason{1 - got[0]: millrace.DiscardFiltered}, reasons)
		})
	}
}
