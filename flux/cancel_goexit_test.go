package flux_test

import (
	"context"
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"

	streamctx "github.com/millrace-go/millrace/context"
	"github.com/millrace-go/millrace/flux"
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
