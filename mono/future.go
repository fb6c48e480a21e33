package mono

import (
	"context"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/single"
	"github.com/millrace-go/millrace/operators"
)

// A Future is the result of a Mono that is already running. Get waits for it, and
// Done is closed when it is there.
type Future[T any] = operators.Future[T]

// ToFuture starts [Mono.Block] on a goroutine of its own. To cancel it, end ctx.
func (m Mono[T]) ToFuture[_ lazy](ctx context.Context) *Future[T] {
	return operators.ToFuture(ctx, m.plan())
}

// FromFuture ends with the result of future, and is empty for millrace.ErrEmpty.
// Cancelling it leaves the future running.
func FromFuture[T any](future *Future[T]) Mono[T] { return wrap(operators.FromFuture(future)) }

// BlockOptional is [Mono.Block] that tells an empty Mono by false, not by an error.
func (m Mono[T]) BlockOptional[_ lazy](ctx context.Context) (value T, found bool, err error) {
	return single.BlockOptional(ctx, "BlockOptional", m.node())
}

// SubscribeWith is [Mono.Subscribe] that returns the subscriber.
func (m Mono[T]) SubscribeWith[S millrace.Subscriber[T]](ctx context.Context, subscriber S) S {
	m.Subscribe(ctx, subscriber)
	return subscriber
}
