package flux

import (
	"context"
	"iter"

	"github.com/millrace-go/millrace/operators"
)

// Just sends the given elements. If there is only one and the stream is cancelled before
// it is sent, it is discarded. Several are treated as in [FromSlice].
func Just[T any](elements ...T) Flux[T] {
	if len(elements) == 1 {
		return From(operators.Just(elements[0]))
	}
	return FromSlice(elements)
}

// Empty completes at once.
func Empty[T any]() Flux[T] { return From(operators.Empty[T]()) }

// Never sends nothing, and does not end.
func Never[T any]() Flux[T] { return From(operators.Never[T]()) }

// Error fails at once with err.
func Error[T any](err error) Flux[T] { return From(operators.Error[T](err)) }

// Range sends count integers from start on.
func Range(start, count int) Flux[int] { return From(operators.Range(start, count)) }

// FromSlice sends the elements of a slice, which it does not copy. Elements that were never
// requested still belong to the caller, so they are not discarded. As the inner stream of a
// FlatMap or ConcatMap it does discard them, because nobody else has that slice.
func FromSlice[T any](elements []T) Flux[T] { return From(operators.FromSlice(elements)) }

// FromSeq sends the elements of an iterator, which runs only while there is
// demand. It is [Create] without the context and the error.
func FromSeq[T any](seq iter.Seq[T]) Flux[T] { return From(operators.FromSeq(seq)) }

// Create calls produce at the first request, and sends what it emits. The stream ends when
// produce returns, with its error. So a produce that registers a listener must then wait, for
// ctx or for the listener's last event.
//
// Emit delivers its element, and returns when another is wanted. If it returns false, produce
// should return: whatever it emits after that is discarded. Several goroutines may call emit.
// While produce waits for demand, it holds no slot of a scheduler.
//
// Produce runs in place, though [Merge], a zip and their kin give it a goroutine. If it waits
// for the outside world, it needs a SubscribeOn to run beside the other streams of a FlatMap.
func Create[T any](produce func(ctx context.Context, emit func(T) bool) error) Flux[T] {
	return From(operators.Create(produce))
}

// FromChan sends what it receives from ch, and completes when ch is closed. It receives only
// as many elements as were requested, on a goroutine that exists while there is demand.
func FromChan[T any](ch <-chan T) Flux[T] { return From(operators.FromChan(ch)) }
