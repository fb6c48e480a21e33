package streamctx

import (
	"context"

	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/scope"
)

// WithDroppedErrorHook returns a context whose subscriptions call hook with each
// error that has nowhere to go, such as a second failure or one that comes after
// Cancel. By default those are logged with slog. Each call of hook has a goroutine of its
// own, which the stream waits for.
func WithDroppedErrorHook(ctx context.Context, hook func(context.Context, error)) context.Context {
	fault.Check("WithDroppedErrorHook").Given("hook", hook != nil).Must()
	return scope.Configure(ctx, func(s *scope.Settings) { s.OnDroppedError = hook })
}
