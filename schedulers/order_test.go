package schedulers_test

import (
	"slices"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/schedulers"
)

func TestFunctionsAndStreamsShareOneQueue(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		kinds := rapid.SliceOf(rapid.SampledFrom([]string{"function", "stream", "cancelled stream"})).Draw(rt, "tasks")
		var got, want []int
		synctest.Test(t, func(t *testing.T) {
			pool, busy := schedulers.NewSingle("queue"), make(chan struct{})
			require.NoError(t, pool.Schedule(func() { <-busy }))
			for i, kind := range kinds {
				note := func(int) { got = append(got, i) }
				want = append(want, i)
				if kind == "function" {
					require.NoError(t, pool.Schedule(func() { note(0) }))
				} else if handle := mono.Just(0).SubscribeOn(pool).SubscribeFunc(t.Context(), note, nil, nil); kind != "stream" {
					handle.Cancel()
					want = slices.Delete(want, len(want)-1, len(want))
				}
			}
			assert.Equal(t, len(want), pool.Stats().Queued)
			close(busy)
			require.NoError(t, pool.Shutdown(t.Context()))
		})
		assert.True(rt, slices.Equal(want, got), "ran %v, want %v", got, want)
	})
}
