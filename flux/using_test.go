package flux_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/schedulers"
	"github.com/stretchr/testify/assert"
)

// A lender hands out a resource that takes a second to get and ignores its ctx.
type lender struct {
	t                  *testing.T
	acquired, released atomic.Int64
}

type loan struct{}

func (l *lender) acquire(context.Context) (*loan, error) {
	time.Sleep(time.Second)
	l.acquired.Add(1)
	return new(loan), nil
}

func (l *lender) release(ctx context.Context, _ *loan) error {
	time.Sleep(time.Second)
	assert.NoError(l.t, ctx.Err(), "release needs a live context")
	l.released.Add(1)
	return nil
}

func (l *lender) releaseLater(resource *loan, outcome error) mono.Mono[struct{}] {
	assert.ErrorIs(l.t, outcome, context.Canceled)
	return mono.FromRunnable(func(ctx context.Context) error { return l.release(ctx, resource) }).SubscribeOn(schedulers.BoundedElastic())
}

func useForEver(*loan) flux.Flux[int] { return flux.Never[int]() }

func TestAResourceIsReleasedOnceWheneverTheCancelComes(t *testing.T) {
	forms := map[string]func(*lender) flux.Flux[int]{
		"Using": func(l *lender) flux.Flux[int] { return flux.Using(l.acquire, useForEver, l.release) },
		"UsingWhen": func(l *lender) flux.Flux[int] {
			return flux.UsingWhen(mono.FromFunc(l.acquire), useForEver, l.releaseLater)
		},
		"UsingWhen across a hop": func(l *lender) flux.Flux[int] {
			return flux.UsingWhen(mono.FromFunc(l.acquire).SubscribeOn(schedulers.BoundedElastic()).PublishOn(schedulers.Parallel()), useForEver, l.releaseLater)
		},
	}
	for name, form := range forms {
		for _, cancelAt := range []time.Duration{time.Second / 2, time.Second, 2 * time.Second} {
			synctest.Test(t, func(t *testing.T) {
				l := &lender{t: t}
				ctx, cancel := context.WithTimeout(t.Context(), cancelAt)
				defer cancel()
				_, err := form(l).ToSlice(ctx)
				assert.ErrorIs(t, err, context.DeadlineExceeded)
				assert.EqualValues(t, 1, l.released.Load(), "%s, cancelled at %v", name, cancelAt)
			})
		}
	}
}

func TestAResourceThatMissesItsTimeoutIsReleased(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := &lender{t: t}
		late := mono.FromFunc(l.acquire).SubscribeOn(schedulers.BoundedElastic()).Timeout(time.Millisecond).Retry(1)
		rolledBack := flux.UsingWhen(late, useForEver, l.releaseLater)
		_, err := rolledBack.ToSlice(t.Context())
		assert.ErrorIs(t, err, millrace.ErrTimeout)
		time.Sleep(time.Hour)
		assert.EqualValues(t, 2, l.acquired.Load())
		assert.EqualValues(t, 2, l.released.Load())
	})
}

func TestReleaseWaitsForCallbacksThatUseTheResource(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := &lender{t: t}
		_, err := flux.Using(l.acquire, func(*loan) flux.Flux[int] {
			return flux.Range(0, 2).MapAsync(func(_ context.Context, v int) (int, error) {
				time.Sleep(time.Duration(1+v) * time.Minute)
				assert.Zero(t, l.released.Load())
				return 0, []error{errPlanted, nil}[v]
			}, 2)
		}, l.release).ToSlice(t.Context())
		assert.ErrorIs(t, err, errPlanted)
		assert.EqualValues(t, 1, l.released.Load())
	})
}

func TestAFailedReleaseJoinsTheStreamsError(t *testing.T) {
	errClose := errors.New("close failed")
	_, err := flux.Using(
		func(context.Context) (int, error) { return 0, nil },
		func(int) flux.Flux[int] { return flux.Error[int](errPlanted) },
		func(context.Context, int) error { return errClose },
	).ToSlice(t.Context())
	assert.ErrorIs(t, err, errPlanted)
	assert.ErrorIs(t, err, errClose)
}

func TestMonoUsingSendsNoValueIfTheCommitFails(t *testing.T) {
	var discarded []string
	_, err := mono.UsingWhen(mono.Just(0),
		func(int) mono.Mono[string] { return mono.Just("row") },
		func(int, error) mono.Mono[int] { return mono.Error[int](errPlanted) },
	).DoOnNext(func(string) { t.Error("the value was sent") }).DoOnDiscard(func(s string) { discarded = append(discarded, s) }).Block(t.Context())
	assert.ErrorIs(t, err, errPlanted)
	assert.Equal(t, []string{"row"}, discarded)
}
