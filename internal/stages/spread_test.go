package stages_test

import (
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/stages"
	"github.com/millrace-go/millrace/internal/stagetest"
	"github.com/millrace-go/millrace/internal/stream"
)

// repeated spreads each n of 0 to 3 into n copies, and counts in made the slices that it has made.
func repeated(made *int) *stream.Plan[int] {
	return stages.Spread("Spread", stages.Range(0, 4), func(n int) []int {
		*made++
		return []int{n, n, n}[:n]
	})
}

func TestSpreadMakesASliceOnlyForDemand(t *testing.T) {
	made := 0
	r := stagetest.Attach(t, repeated(&made))
	r.Request(0)
	assert.Zero(t, made)
	r.Request(2)
	assert.Equal(t, []int{1, 2}, r.Elements)
	assert.Equal(t, 3, made)
	r.Request(1)
	assert.Equal(t, 3, made)
	r.Request(millrace.Unbounded)
	assert.Equal(t, []int{1, 2, 2, 3, 3, 3}, r.Elements)
	assert.Equal(t, []error{nil}, r.Ends)
}

func TestSpreadDiscardsTheRestOfItsSlice(t *testing.T) {
	for _, demand := range []int64{10, millrace.Unbounded} {
		for how, stop := range map[string]func(stream.Subscription){
			"cancel": stream.Subscription.Cancel,
			"panic":  func(stream.Subscription) { panic("below") },
			"Goexit": func(stream.Subscription) { runtime.Goexit() },
		} {
			r := stagetest.Attach(t, repeated(new(int)))
			r.During = func() {
				if len(r.Elements) == 2 {
					stop(r.Subscription)
				}
			}
			var requester sync.WaitGroup
			requester.Go(func() { r.Request(demand) })
			requester.Wait()
			assert.Equal(t, []int{1, 2}, r.Elements, how)
			assert.Equal(t, []any{2}, r.Discarded, how)
			require.Len(t, r.Ends, 1, how)
			require.Error(t, r.Ends[0], how)
			assert.Equal(t, how != "cancel", scope.IsFailure(r.Ends[0]), how)
		}
	}
}

func TestSpreadTakesRequestsFromManyGoroutines(t *testing.T) {
	for range 200 {
		r := stagetest.Attach(t, repeated(new(int)))
		var requesters sync.WaitGroup
		for _, n := range []int64{1, 2, millrace.Unbounded} {
			requesters.Go(func() { r.Request(n) })
		}
		requesters.Wait()
		require.Equal(t, []int{1, 2, 2, 3, 3, 3}, r.Elements)
		require.Equal(t, []error{nil}, r.Ends)
	}
}
