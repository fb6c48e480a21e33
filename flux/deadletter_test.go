package flux_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/millrace-go/millrace/flux"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDeadLetterOnEveryFailingStage(t *testing.T) {
	type call = func(context.Context, int) (int, error)
	stages := map[string]func(flux.Flux[int], call) flux.Flux[int]{
		"TryMap":            func(f flux.Flux[int], fn call) flux.Flux[int] { return f.TryMap(fn) },
		"MapAsync":          func(f flux.Flux[int], fn call) flux.Flux[int] { return f.MapAsync(fn, 2) },
		"MapAsyncUnordered": func(f flux.Flux[int], fn call) flux.Flux[int] { return f.MapAsyncUnordered(fn, 2) },
		"MapAsyncByKey": func(f flux.Flux[int], fn call) flux.Flux[int] {
			return f.MapAsyncByKey(func(v int) int { return v % 3 }, fn, 2)
		},
	}
	failOdd := func(_ context.Context, v int) (int, error) { return v, []error{nil, errPlanted}[v%2] }
	for name, stage := range stages {
		t.Run(name, func(t *testing.T) {
			var dead atomic.Int64
			got, err := stage(flux.Range(0, 6), flux.DeadLetter(failOdd, func(_ context.Context, v int, err error) error {
				assert.Equal(t, errPlanted, err)
				dead.Add(int64(v))
				return nil
			})).ToSlice(t.Context())
			require.NoError(t, err)
			assert.ElementsMatch(t, []int{0, 2, 4}, got)
			assert.EqualValues(t, 1+3+5, dead.Load())

			errFull := errors.New("the dead-letter queue is full")
			_, err = stage(flux.Range(0, 6), flux.DeadLetter(failOdd, func(context.Context, int, error) error { return errFull })).ToSlice(t.Context())
			assert.ErrorIs(t, err, errFull)
		})
	}
}

func TestDeadLetterDoesNotBlameACancelledCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		_, err := flux.Range(0, 4).MapAsync(flux.DeadLetter(afterASecond, func(_ context.Context, v int, _ error) error {
			t.Errorf("%d was sent to the dead letters", v)
			return nil
		}), 2).ToSlice(ctx)
		assert.ErrorIs(t, err, context.DeadlineExceeded)
	})
}
