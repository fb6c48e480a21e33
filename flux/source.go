package flux

import (
	"context"
	"iter"

	"github.com/millrace-go/millrace/operators"
)

// Just sends the given elements. A single one is discarded if the stream is
// cancelled before it; several are as in [FromSlice].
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

// FromSlice sends the elements of a slice, which it does not copy. Those that
// were never requested are still the caller's, and are not discarded, unless it is
// itself the inner stream of a FlatMap or ConcatMap.
func FromSlice[T any](elements []T) Flux[T] { return From(operators.FromSlice(elements)) }

// FromSeq sends the elements of an iterator, which runs only while there is
// demand. It is [Create] without the context and the error.
func FromSeq[T any](seq iter.Seq[T]) Flux[T] { return From(operators.FromSeq(seq)) }

// Create sends what produce emits, and ends with what it returns. Produce starts
// at the first demand. Emit delivers its element and returns when another is
// wanted. False means stop, and whatever is emitted after that is discarded. Several
// goroutines may call emit, until produce returns.
//
// Produce runs in place. If it waits for the outside world, give it a SubscribeOn
// before combining it, as in [Merge], or it holds up the other streams.
//
// While it waits for demand, produce is suspended as by [iter.Pull], and holds no
// slot of a scheduler. As there, a goroutine that is locked to its thread, as in
// an init function, must not share the stream with other goroutines.
func Create[T any](produce func(ctx context.Context, emit func(T) bool) error) Flux[T] {
	return From(operators.Create(produce))
}

// FromChan sends what it receives from ch, and completes when ch is closed. It
// receives only what was requested, on a goroutine that exists while there is demand.
func FromChan[T any](ch <-chan T) Flux[T] { return From(operators.FromChan(ch)) }
