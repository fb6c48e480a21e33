package flux_test

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/schedulers"
)

// idleGroups has a group for each of 0 to count-1, a minute apart.
func idleGroups(count, keys int) flux.Flux[intGroup] {
	return flux.Range(0, count).DelayElements(time.Minute).GroupBy(remainder(keys), flux.IdleTimeout(time.Second))
}

func TestAKeysNewGroupWaitsForTheWorkOnItsOldOne(t *testing.T) {
	type groups = flux.Flux[intGroup]
	type call = func(context.Context, int) (int, error)
	each := func(work call) func(intGroup) ints { return func(g intGroup) ints { return g.MapAsync(work, 1) } }
	for name, read := range map[string]func(groups, call) ints{
		"FlatMap":           func(f groups, work call) ints { return f.FlatMap(each(work), 8) },
		"FlatMapSequential": func(f groups, work call) ints { return f.FlatMapSequential(each(work), 8) },
		"Map":               func(f groups, work call) ints { return f.Map(each(work)).FlatMap(flux.Self, 8) },
		"PublishOn":         func(f groups, work call) ints { return f.PublishOn(schedulers.Parallel()).FlatMap(each(work), 8) },
		"SubscribeOn":       func(f groups, work call) ints { return f.FlatMap(each(work), 8).SubscribeOn(schedulers.Parallel()) },
		"Mono": func(f groups, work call) ints {
			return f.FlatMap(func(g intGroup) mono.Mono[int] {
				return g.CollectList().FlatMap(func(all []int) mono.Mono[int] { return flux.FromSlice(all).MapAsync(work, 1).Last() })
			}, 8)
		},
		"MapAsync": func(f groups, work call) ints {
			return f.MapAsyncUnordered(func(ctx context.Context, g intGroup) (last int, err error) {
				all, err := g.ToSlice(ctx)
				for _, v := range all {
					last, _ = work(ctx, v)
				}
				return last, err
			}, 8)
		},
	} {
		inBubble(t, name, func(t *testing.T) {
			var mu sync.Mutex
			done := map[int][]int{}
			began := time.Now()
			_, err := read(idleGroups(6, 2), func(_ context.Context, v int) (int, error) {
				if v < 2 {
					time.Sleep(time.Hour)
				}
				mu.Lock()
				defer mu.Unlock()
				done[v%2] = append(done[v%2], v)
				return v, nil
			}).ToSlice(t.Context())
			require.NoError(t, err)
			assert.Equal(t, map[int][]int{0: {0, 2, 4}, 1: {1, 3, 5}}, done)
			assert.Less(t, time.Since(began), 2*time.Hour, "the keys do not wait for each other")
		})
	}
}

func TestAGroupThatWaitsForItsOldOneIsDiscardedOnCancel(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var discarded atomic.Int32
		got, err := idleGroups(4, 1).FlatMap(func(g intGroup) ints { return g.ConcatWith(flux.Never[int]()) }, 8).
			TakeFor(time.Hour).DoOnDiscard(func(int) { discarded.Add(1) }).ToSlice(t.Context())
		require.NoError(t, err)
		assert.Equal(t, []int{0}, got)
		assert.EqualValues(t, 3, discarded.Load())
	})
}

func TestIdleGroupsThatShareASlotFurtherDownDoNotWaitForEachOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		got, err := idleGroups(4, 1).Window(4).FlatMap(func(w flux.Flux[intGroup]) ints { return w.ConcatMap(ungroup) }, 2).ToSlice(t.Context())
		require.NoError(t, err)
		assert.Equal(t, firstInts(4), got)
	})
}
