package flux_test

import (
	"context"
	"errors"
	"sync/atomic"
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

// stubborn ignores its context for an hour.
func stubborn(cause *atomic.Value) mono.Mono[int] {
	return mono.FromFunc(func(ctx context.Context) (int, error) {
		time.Sleep(time.Hour)
		cause.Store(context.Cause(ctx))
		return 1, nil
	})
}

func TestTimeoutStopsWaitingWhereverTheHopIs(t *testing.T) {
	chains := map[string]func(mono.Mono[int]) mono.Mono[int]{
		"above": func(m mono.Mono[int]) mono.Mono[int] {
			return m.SubscribeOn(schedulers.Single()).Timeout(time.Second).OnErrorReturn(-1)
		},
		"below": func(m mono.Mono[int]) mono.Mono[int] {
			return m.Timeout(time.Second).OnErrorReturn(-1).SubscribeOn(schedulers.Single())
		},
		"inside a FlatMap": func(m mono.Mono[int]) mono.Mono[int] {
			inner := func(int) mono.Mono[int] { return m.SubscribeOn(schedulers.Single()) }
			return mono.From(flux.Just(1).FlatMap(inner, 1)).Timeout(time.Second).OnErrorReturn(-1)
		},
	}
	for name, chain := range chains {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var cause atomic.Value
				var discarded atomic.Int64
				start := time.Now()
				got, err := chain(stubborn(&cause)).DoOnDiscard(func(int) { discarded.Add(1) }).Block(t.Context())
				require.NoError(t, err)
				assert.Equal(t, -1, got)
				assert.Equal(t, time.Second, time.Since(start))
				assert.Equal(t, 1, schedulers.Single().Stats().Running, "the callback keeps its slot")

				time.Sleep(2 * time.Hour)
				assert.ErrorIs(t, cause.Load().(error), millrace.ErrTimeout) //nolint:errcheck // a wrong type fails the test as well
				assert.EqualValues(t, 1, discarded.Load())
				assert.Zero(t, schedulers.Single().Stats().Running)
			})
		})
	}
}

func TestTimeoutStillLimitsTheWaitAfterCancellation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		start := time.Now()
		_, err := stubborn(new(atomic.Value)).SubscribeOn(schedulers.BoundedElastic()).Timeout(time.Minute).Block(ctx)
		require.ErrorIs(t, err, context.DeadlineExceeded)
		assert.Equal(t, time.Minute, time.Since(start))
		time.Sleep(time.Hour)
	})
}

func TestATimeoutStaysTheCauseWhenTheCallerEndsLater(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var cause atomic.Value
		ctx, cancel := context.WithCancel(t.Context())
		inner := func(int) mono.Mono[int] {
			return stubborn(&cause).SubscribeOn(schedulers.BoundedElastic()).Timeout(time.Second)
		}
		_, err := flux.Just(1).FlatMap(inner, 1, flux.DelayErrors()).ToSlice(ctx)
		require.ErrorIs(t, err, millrace.ErrTimeout)
		cancel()
		time.Sleep(2 * time.Hour)
		assert.ErrorIs(t, cause.Load().(error), millrace.ErrTimeout) //nolint:errcheck // a wrong type fails the test as well
	})
}

func TestTimeoutDoesNotBlameTheSourceForASlowConsumer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := subscribeManually(t.Context(), flux.Concat(flux.Range(0, 3), flux.Never[int]()).Timeout(time.Second))
		s.onNext = func(int) { time.Sleep(time.Minute) }
		time.Sleep(time.Hour)
		s.Request(3)
		time.Sleep(time.Hour)
		ends, _ := s.outcome()
		require.Zero(t, ends)

		s.Request(1)
		time.Sleep(time.Second + 1)
		_, err := s.outcome()
		require.ErrorIs(t, err, millrace.ErrTimeout)
	})
}

func TestNoOperatorRecoversFromTheContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancelCause(t.Context())
		calls := 0
		got, err := flux.From(mono.FromFunc(func(ctx context.Context) (int, error) {
			calls++
			cancel(errPlanted)
			return 0, ctx.Err()
		})).Retry(5).OnErrorReturn(7).ToSlice(ctx)
		assert.Equal(t, errPlanted, err)
		assert.Empty(t, got)
		assert.Equal(t, 1, calls)
	})
}

func TestAWrittenDeadlineFailsOnlyTheStagesAboveIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var cancel context.CancelFunc
		got, err := mono.Never[string]().
			ContextWrite(func(ctx context.Context) context.Context {
				ctx, cancel = context.WithTimeout(ctx, time.Second)
				return ctx
			}).
			OnErrorResume(func(err error) mono.Mono[string] { return mono.Just(err.Error()) }).
			Block(t.Context())
		cancel()
		require.NoError(t, err)
		assert.Equal(t, context.DeadlineExceeded.Error(), got)
	})
}

func TestCancelReachesCallbacksPastADetachedContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		handle := mono.FromFunc(func(ctx context.Context) (int, error) { <-ctx.Done(); return 0, ctx.Err() }).
			SubscribeOn(schedulers.BoundedElastic()).ContextWrite(context.WithoutCancel).
			SubscribeFunc(t.Context(), nil, nil, nil)
		synctest.Wait()
		handle.Cancel()
		require.ErrorIs(t, handle.Wait(), context.Canceled)
	})
}

func TestAResultKeepsItsContextAfterBlock(t *testing.T) {
	kept, err := mono.Just(1).FlatMap(func(int) mono.Mono[context.Context] {
		return mono.FromFunc(func(ctx context.Context) (context.Context, error) {
			ctx.Done()
			return ctx, nil
		}).SubscribeOn(schedulers.BoundedElastic())
	}).Retry(1).Block(t.Context())
	require.NoError(t, errors.Join(err, kept.Err()))
}

func TestDeferEndsItsContextWithItsStream(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // which fails if the goroutine is left
		got, err := flux.Defer(func(ctx context.Context) flux.Flux[int] {
			ch := make(chan int)
			go func() {
				for ctx.Err() == nil {
					select {
					case ch <- 1:
					case <-ctx.Done():
					}
				}
			}()
			return flux.FromChan(ch)
		}).Take(1).ToSlice(context.WithoutCancel(t.Context()))
		require.NoError(t, err)
		assert.Equal(t, []int{1}, got)
	})
}

func TestBlockWaitsForACancelCallbackThatRacesTheEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		var returned atomic.Bool
		_, err := mono.Delay(2 * time.Second).DoOnCancel(func() { time.Sleep(time.Minute); returned.Store(true) }).Block(ctx)
		require.ErrorIs(t, err, context.DeadlineExceeded)
		assert.True(t, returned.Load())
	})
}
