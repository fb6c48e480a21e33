package mono

import (
	"context"

	"github.com/millrace-go/millrace/internal/single"
	"github.com/millrace-go/millrace/operators"
)

// Block runs the Mono and returns its value, or millrace.ErrEmpty if it has none.
// A Mono[struct{}] that completes gives nil, with a value or without.
// A value that arrived just before ctx ended is returned beside the error.
func (m Mono[T]) Block(ctx context.Context) (T, error) {
	return single.Block(ctx, m.node())
}

// A Handle cancels or waits for a subscription made by [Mono.SubscribeFunc].
// Cancel stops it; Done and Wait tell when it and all its callbacks have ended.
// See [operators.Handle].
type Handle = operators.Handle

// SubscribeFunc runs the Mono. Any callback may be nil; without onError, an error
// is also logged. Work that no scheduler moves away runs within this call.
func (m Mono[T]) SubscribeFunc[_ lazy](ctx context.Context, onValue func(T), onError func(error), onComplete func()) Handle {
	return operators.SubscribeFunc(ctx, m.plan(), onValue, onError, onComplete)
}
