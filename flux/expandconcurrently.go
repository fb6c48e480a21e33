package flux

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/operators"
)

// ExpandConcurrently is [Flux.Expand] that runs up to concurrency of the children's
// streams at a time, as a crawler does, and sends their elements as they come. Calls of
// children never overlap, so it can keep the set of what has been seen without a lock.
// As in [Flux.FlatMap], a stream that blocks needs a SubscribeOn.
//
// It reads 32 elements, or [Prefetch], ahead in each running stream, and holds all the
// streams that wait for a slot, so it cannot deadlock. It takes another element from
// the upstream only when none waits.
func (f Flux[T]) ExpandConcurrently[P millrace.Publisher[T]](children func(T) P, concurrency int, options ...Option) Flux[T] {
	return From(operators.ExpandConcurrently(f, children, concurrency, options...))
}
