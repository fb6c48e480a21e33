package insight

import "context"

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
