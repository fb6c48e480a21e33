package insight

import (
	"context"

	"github.com/millrace-go/millrace"
)

// Observers are those who watch the named pipelines of a subscription.
type Observers struct {
	Monitors []*Monitor
	Tracer   Tracer
}

// A Tracer follows the subscriptions of named pipelines. Each method returns ctx
// with further values, and a function to call once with the outcome.
type Tracer interface {
	Subscription(ctx context.Context, pipeline Identity) (context.Context, func(outcome error))
	// Call is for one call or inner stream of a stage. Element is nil if it is not known.
	Call(ctx context.Context, pipeline Identity, stage Facts, element any) (context.Context, func(outcome error))
}

// A HandledError is the ErrSkip of a call whose Failure went to a handler.
type HandledError struct{ Failure error }

func (*HandledError) Error() string { return millrace.ErrSkip.Error() }

// Unwrap returns millrace.ErrSkip, which is all that a stream sees.
func (*HandledError) Unwrap() error { return millrace.ErrSkip }
