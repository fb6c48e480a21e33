package mono

import (
	"context"

	"github.com/millrace-go/millrace/internal/single"
	"github.com/millrace-go/millrace/operators"
)

// Block runs the Mono and returns its value, or millrace.ErrEmpty if it has none. For a
// Mono[struct{}], having no value is no error. If ctx ends just after the value has come,
// Block returns both the value and the cause.
//
// A callback on an elastic scheduler may call Block, and lends its slot to other tasks
// meanwhile. On schedulers.Single or schedulers.Parallel, Block fails with schedulers.ErrRejected.
func (m Mono[T]) Block(ctx context.Context) (T, error) {
	return single.Block(ctx, m.node())
}

// A Handle cancels or waits for a subscription made by [Mono.SubscribeFunc].
// Cancel stops it; Done and Wait tell when it and all its callbacks have ended.
// See [operators.Handle].
type Handle = operators.Handle

// SubscribeFunc runs the Mono, and calls onValue with its value. Any callback may
// be nil; without onError, an error is logged. Stages that are not on a scheduler
// run within this call.
func (m Mono[T]) SubscribeFunc[_ lazy](ctx context.Context, onValue func(T), onError func(error), onComplete func()) Handle {
	return operators.SubscribeFunc(ctx, m.plan(), onValue, onError, onComplete)
}
