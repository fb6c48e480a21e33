package streamctx

import (
	"context"
	"fmt"
	"time"

	"github.com/millrace-go/millrace"
)

// WithGrace returns a context that has the values of stop, and ends grace later
// than it, with a cause that matches millrace.ErrTimeout. Give stop to
// Flux.DrainOn and subscribe with the result. Call cancel when the stream has ended.
func WithGrace(stop context.Context, grace time.Duration) (ctx context.Context, cancel context.CancelFunc) {
	ctx, end := context.WithCancelCause(context.WithoutCancel(stop))
	unwatch := context.AfterFunc(stop, func() {
		timer := time.AfterFunc(grace, func() {
			end(fmt.Errorf("%w: still running %v after the stop", millrace.ErrTimeout, grace))
		})
		context.AfterFunc(ctx, func() { timer.Stop() })
	})
	return ctx, func() {
		unwatch()
		end(nil)
	}
}
