package millrace

import (
	"context"
	"math"
)

// Unbounded is the demand that turns backpressure off. Demand that adds up to
// it or beyond stays there.
const Unbounded = math.MaxInt64

// A Publisher is a stream of elements that starts afresh for each subscriber,
// unless it is documented as hot.
type Publisher[T any] interface {
	// Subscribe calls OnSubscribe and then sends elements as they are
	// requested. When ctx ends first, the subscriber gets OnError with its
	// cause. A nil subscriber is a panic.
	Subscribe(ctx context.Context, subscriber Subscriber[T])
}

// A Subscriber receives OnSubscribe, then at most as many OnNext as it
// requested, then at most one of OnError and OnComplete. The calls never
// overlap, though they may come from different goroutines.
type Subscriber[T any] interface {
	OnSubscribe(subscription Subscription)
	OnNext(element T)
	OnError(err error)
	OnComplete()
}

// A Subscription is a subscriber's line back to its publisher. Both methods
// may be called from any goroutine, also from within a signal.
type Subscription interface {
	// Request asks for n more elements. An n below 1 fails the stream with
	// [ErrInvalidRequest].
	Request(n int64)
	// Cancel stops the stream. Elements already on their way may still arrive.
	Cancel()
}
