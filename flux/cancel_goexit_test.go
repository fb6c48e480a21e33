package flux_test

import (
	"context"
	"errors"
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	streamctx "github.com/millrace-go/millrace/context"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/schedulers"
)

func TestAGoexitWithinCancelSparesNoOtherSource(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var cancelled, reported atomic.Int32
		ctx := streamctx.WithDroppedErrorHook(t.Context(), func(context.Context, error) { reported.Add(1) })
		exits := flux.Never[int]().DoOnCancel(func() { cancelled.Add(1); runtime.Goexit() })
		handle := flux.Merge(exits, exits, exits).SubscribeFunc(ctx, nil, nil, nil)
		go handle.Cancel()
		assert.ErrorIs(t, handle.Wait(), context.Canceled)
		assert.EqualValues(t, 3, cancelled.Load())
		assert.Positive(t, reported.Load())
	})
}

func TestAGoexitInARefillLosesNoElement(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var requests, sent, discarded atomic.Int32
		got, err := flux.Range(0, 10).DoOnNext(func(int) { sent.Add(1) }).SubscribeOn(schedulers.BoundedElastic()).
			DoOnRequest(func(int64) {
				if requests.Add(1) == 3 {
					runtime.Goexit()
				}
			}).
			PublishOn(schedulers.Parallel(), flux.Prefetch(1)).DoOnDiscard(func(int) { discarded.Add(1) }).ToSlice(t.Context())
		assert.Error(t, err)
		assert.EqualValues(t, sent.Load(), len(got)+int(discarded.Load()))
	})
}

func TestAGoexitInTheCancelOfARoutersSourceEndsTheCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx := streamctx.WithDroppedErrorHook(t.Context(), func(context.Context, error) {})
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		groups := flux.Just(1).ConcatWith(flux.Never[int]()).DoOnCancel(runtime.Goexit).GroupBy(modulo(2))
		_, err := groups.FlatMap(func(intGroup) intFlux { return flux.Never[int]() }, 1).ToSlice(ctx)
		assert.ErrorIs(t, err, context.DeadlineExceeded)
	})
}

func TestADroppedErrorHookMayCallGoexit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var dropped []error
		ctx := streamctx.WithDroppedErrorHook(t.Context(), func(_ context.Context, err error) {
			dropped = append(dropped, err)
			runtime.Goexit()
		})
		failures := []error{errPlanted, errors.ErrUnsupported}
		_, err := flux.Range(0, 2).MapAsync(func(_ context.Context, i int) (int, error) {
			time.Sleep(time.Duration(i+1) * time.Second)
			return 0, failures[i]
		}, 2).ToSlice(ctx)
		require.ErrorIs(t, err, failures[0])
		assert.Equal(t, failures[1:], dropped)
	})
}
