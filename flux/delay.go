package flux

import (
	"time"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/operators"
)

// DelayElements holds each element for delay before it requests the next, so the
// elements come at least delay apart. An error waits behind the one it holds.
//
//	source   (abc)--------|     delay 3
//	result   ---a--b--c---|
func (f Flux[T]) DelayElements[_ lazy](delay time.Duration) Flux[T] {
	return From(operators.DelayElements(f, delay))
}

// DelaySequence sends each element delay after it came, which keeps the gaps
// between them. Completion and errors wait behind the elements, and no longer.
//
//	source   ab--c|       delay 3
//	result   ---ab--(c|)
//
// It holds up to 256 elements, or [Prefetch], and so passes at most that many in one delay.
func (f Flux[T]) DelaySequence[_ lazy](delay time.Duration, options ...Option) Flux[T] {
	return From(operators.DelaySequence(f, delay, options...))
}

// DelaySubscription is [Flux.DelaySubscriptionUntil] that waits for delay.
func (f Flux[T]) DelaySubscription[_ lazy](delay time.Duration) Flux[T] {
	return From(operators.DelaySubscription(f, delay))
}

// DelaySubscriptionUntil subscribes to the upstream when other sends an element or
// completes. An error of other fails the stream. It requests no more than its
// demand, and at most 256 at a time.
func (f Flux[T]) DelaySubscriptionUntil[U any](other millrace.Publisher[U]) Flux[T] {
	return From(operators.DelaySubscriptionUntil(f, other))
}
