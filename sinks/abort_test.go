package sinks_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/sinks"
)

var errStopped = errors.New("the worker has stopped")

func ExampleMany_Abort() {
	jobs := sinks.NewUnicast[string]()
	for _, job := range []string{"a", "b", "c"} {
		_ = jobs.TryEmit(job)
	}
	fmt.Println(jobs.Flux().Take(1).ToSlice(context.Background()))

	handedBack := make(chan []string, 1)
	_ = jobs.Abort(errStopped, func(unsent []string) { handedBack <- unsent })
	fmt.Println(<-handedBack, jobs.TryEmit("d"))
	// Output:
	// [a] <nil>
	// [b c] millrace: the sink has ended
}

func TestAbortHandsBackExactlyWhatNobodyHasHad(t *testing.T) {
	for name, sink := range map[string]func() *sinks.Many[int]{
		"unicast":   func() *sinks.Many[int] { return sinks.NewUnicast[int](sinks.Buffer(8)) },
		"multicast": func() *sinks.Many[int] { return sinks.NewMulticast[int](sinks.Buffer(8)) },
	} {
		t.Run(name, func(t *testing.T) {
			for stopAt := range 200 {
				synctest.Test(t, func(t *testing.T) {
					sink := sink()
					var mu sync.Mutex
					var accepted, delivered, unsent []int
					var producers sync.WaitGroup
					for p := range 4 {
						producers.Go(func() {
							for v := p; sink.Emit(t.Context(), v) == nil; v += 4 {
								mu.Lock()
								accepted = append(accepted, v)
								mu.Unlock()
							}
						})
					}
					err := sink.Flux().ForEach(t.Context(), func(v int) error {
						delivered = append(delivered, v)
						if len(delivered) == stopAt+1 {
							return sink.Abort(errStopped, func(rest []int) { unsent = rest })
						}
						return nil
					})
					producers.Wait()
					synctest.Wait()
					assert.ErrorIs(t, err, errStopped)
					assert.ElementsMatch(t, accepted, append(delivered, unsent...))
				})
			}
		})
	}
}

func TestAbortAfterCompleteChangesTheEndOnlyIfElementsAreLeft(t *testing.T) {
	for taken, want := range []error{errStopped, nil} {
		synctest.Test(t, func(t *testing.T) {
			sink := sinks.NewUnicast[int]()
			require.NoError(t, sink.TryEmit(7))
			require.NoError(t, sink.Complete())
			_, err := sink.Flux().Take(taken).ToSlice(t.Context())
			require.NoError(t, err)
			var unsent []int
			for range 2 {
				require.NoError(t, sink.Abort(errStopped, func(rest []int) { unsent = append(unsent, rest...) }))
			}
			synctest.Wait()
			assert.Len(t, unsent, 1-taken)
			_, err = sink.Flux().ToSlice(t.Context())
			assert.ErrorIs(t, err, want)
		})
	}
	assert.ErrorIs(t, sinks.NewUnicast[int]().Abort(errStopped, nil), millrace.ErrInvalidArgument)
}
