package flux_test

import (
	"runtime"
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

func TestAnInnerOfReadyElementsAccountsForThem(t *testing.T) {
	flattens := map[string]func(flux.Flux[[]int]) flux.Flux[int]{
		"FlatMap":   func(f flux.Flux[[]int]) flux.Flux[int] { return f.FlatMap(flux.FromSlice[int], 1, flux.Prefetch(2)) },
		"ConcatMap": func(f flux.Flux[[]int]) flux.Flux[int] { return f.ConcatMap(flux.FromSlice[int]) },
	}
	for name, flatten := range flattens {
		t.Run(name, func(t *testing.T) {
			var discarded []int
			got, err := flatten(flux.Just(firstInts(10))).Take(3).
				DoOnDiscard(func(v int) { discarded = append(discarded, v) }).ToSlice(t.Context())
			require.NoError(t, err)
			assert.Equal(t, firstInts(3), got)
			assert.ElementsMatch(t, firstInts(10)[3:], discarded)
		})
	}
}

func TestADiscardHookSeesIntoBatches(t *testing.T) {
	var discarded []error
	_, err := flux.Just(&millrace.PanicError{}, &millrace.PanicError{}).Buffer(1).Buffer(2).
		Filter(func([][]*millrace.PanicError) bool { return false }).
		DoOnDiscard(func(element error) { discarded = append(discarded, element) }).ToSlice(t.Context())
	require.NoError(t, err)
	assert.Len(t, discarded, 2)
}

func TestAJustThatIsCancelledDiscardsItsValue(t *testing.T) {
	var discarded []int
	subscribeManually(t.Context(), mono.Just(7).Map(func(v int) int { return -v }).
		DoOnDiscard(func(v int) { discarded = append(discarded, v) })).Cancel()
	assert.Equal(t, []int{7}, discarded)
}

func TestADroppedElementIsDiscardedOnceIfItsReplacementFails(t *testing.T) {
	var discarded []int
	requests, done := 0, make(chan struct{})
	s := subscribeManually(t.Context(), flux.Range(7, 2).
		DoOnRequest(func(int64) {
			if requests++; requests == 2 {
				runtime.Goexit()
			}
		}).
		Filter(func(int) bool { return false }).
		DoOnDiscard(func(v int) { discarded = append(discarded, v) }))
	go func() {
		defer close(done)
		s.Request(1)
	}()
	<-done
	assert.Equal(t, []int{7}, discarded)
}

func TestAnElementThatRacesTheCancelOfALatestIsDiscardedAsItself(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		discarded := make(chan int, 3)
		source := flux.Range(1, 3).DoOnNext(func(v int) { time.Sleep(time.Duration(v/3) * time.Minute) }).SubscribeOn(schedulers.BoundedElastic())
		_, err := source.OnBackpressureLatest().DelayElements(time.Second).Next().
			DoOnDiscard(func(v int) {
				discarded <- v
				time.Sleep(time.Hour)
			}).Block(t.Context())
		require.NoError(t, err)
		assert.Equal(t, []int{2, 3}, []int{<-discarded, <-discarded})
	})
}
