package flux

import (
	"context"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/operators"
)

// BlockFirst returns the first element, or millrace.ErrEmpty, and cancels the rest.
func (f Flux[T]) BlockFirst[_ lazy](ctx context.Context) (T, error) {
	return operators.Block(ctx, operators.Next(f))
}

// BlockLast runs the stream to its end and returns its last element, or millrace.ErrEmpty.
// If the stream fails, it returns the last element before the error too.
func (f Flux[T]) BlockLast[_ lazy](ctx context.Context) (T, error) { return operators.Block(ctx, f) }

// SubscribeWith is [Flux.Subscribe] that returns the subscriber.
func (f Flux[T]) SubscribeWith[S millrace.Subscriber[T]](ctx context.Context, subscriber S) S {
	f.Subscribe(ctx, subscriber)
	return subscriber
}
