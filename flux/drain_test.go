package flux_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/millrace-go/millrace"
	streamctx "github.com/millrace-go/millrace/context"
	"github.com/millrace-go/millrace/flux"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDrainFinishesCallsInFlightAndFlushesBatches(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		jobs := make(chan int, 10)
		for i := range 10 {
			jobs <- i
		}
		stop, shutDown := context.WithTimeout(t.Context(), 1500*time.Millisecond)
		defer shutDown()
		ctx, cancel := streamctx.WithGrace(stop, time.Minute)
		defer cancel()

		got, err := flux.FromChan(jobs).DrainOn(stop).MapAsync(afterASecond, 2).Buffer(3).ToSlice(ctx)

		require.NoError(t, err)
		assert.Equal(t, [][]int{{0, 1, 2}, {3}}, got)
		assert.Len(t, jobs, 6, "what was not started stays in the channel")
	})
}

func afterASecond(ctx context.Context, v int) (int, error) {
	select {
	case <-time.After(time.Second):
		return v, nil
	case <-ctx.Done():
		return 0, ctx.Err()
	}
}

func TestDrainDeliversTheElementThatTheSourceWasMaking(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stop, shutDown := context.WithTimeout(t.Context(), time.Second)
		defer shutDown()
		source := flux.Create(func(ctx context.Context, emit func(int) bool) error {
			<-ctx.Done()
			synctest.Wait()
			emit(7)
			return ctx.Err()
		})
		got, err := source.DrainOn(stop).ToSlice(t.Context())
		require.NoError(t, err)
		assert.Equal(t, []int{7}, got)
	})
}

func TestDrainRacingAChannelLosesNothing(t *testing.T) {
	for range 300 {
		const total = 200
		jobs := make(chan int, total)
		for i := range total {
			jobs <- i
		}
		stop, shutDown := context.WithCancel(t.Context())
		got, err := flux.FromChan(jobs).DrainOn(stop).DoOnNext(func(v int) {
			if v == 3 {
				go shutDown()
			}
		}).MapAsync(echo, 4).ToSlice(t.Context())
		shutDown()
		require.NoError(t, err)
		require.Equal(t, firstInts(total-len(jobs)), got)
	}
}

func TestDrainEndsIdleSources(t *testing.T) {
	sources := map[string]func() flux.Flux[int]{
		"Never":    flux.Never[int],
		"FromChan": func() flux.Flux[int] { return flux.FromChan(make(chan int)) },
		"Create": func() flux.Flux[int] {
			return flux.Create(func(ctx context.Context, _ func(int) bool) error { <-ctx.Done(); return context.Cause(ctx) })
		},
	}
	for name, source := range sources {
		for _, wait := range []time.Duration{0, time.Second} {
			synctest.Test(t, func(t *testing.T) {
				stop, shutDown := context.WithTimeout(t.Context(), wait)
				defer shutDown()
				_, err := source().DrainOn(stop).ToSlice(t.Context())
				assert.NoError(t, err, "%s, stopped after %v", name, wait)
			})
		}
	}
}

func TestDrainIsCutShortAtTheDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stop, shutDown := context.WithTimeout(t.Context(), 100*time.Millisecond)
		defer shutDown()
		ctx, cancel := streamctx.WithGrace(stop, 200*time.Millisecond)
		defer cancel()
		began := time.Now()
		var discarded atomic.Int64

		_, err := flux.Range(0, 9).DrainOn(stop).MapAsync(afterASecond, 2).DoOnDiscard(func(int) { discarded.Add(1) }).ToSlice(ctx)

		assert.ErrorIs(t, err, millrace.ErrTimeout)
		assert.Equal(t, 300*time.Millisecond, time.Since(began))
		assert.EqualValues(t, 2, discarded.Load())
	})
}

func TestDrainKeepsADelayedErrorThatIsJoinedWithItsOwnCancellation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stop, drain := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, drain)
		var dropped error
		ctx := streamctx.WithDroppedErrorHook(t.Context(), func(_ context.Context, err error) { dropped = errors.Join(dropped, err) })
		failures := []error{errPlanted, context.Canceled}
		_, err := flux.Range(0, 2).MapAsync(func(_ context.Context, i int) (int, error) { return 0, failures[i] }, 2, flux.DelayErrors()).
			DoOnError(func(error) { <-stop.Done() }).DrainOn(stop).ToSlice(ctx)
		assert.ErrorIs(t, errors.Join(err, dropped), errPlanted)
	})
}
