package streamctx

import (
	"context"

	"github.com/millrace-go/millrace/internal/engine"
	"github.com/millrace-go/millrace/internal/fault"
)

// WithDroppedErrorHook returns a context whose subscriptions call hook with each
// error that has nowhere to go, such as a second failure or one that comes after
// Cancel. By default those are logged with slog. Each call of hook has a goroutine of its
// own, which the stream waits for.
func WithDroppedErrorHook(ctx context.Context, hook func(context.Context, error)) context.Context {
	fault.Check("WithDroppedErrorHook").Given("hook", hook != nil).Must()
	return engine.Configure(ctx, func(s *engine.Settings) { s.OnDroppedError = hook })
}
