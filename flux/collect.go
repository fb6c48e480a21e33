package flux

import (
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/operators"
)

// ReduceWith is [Flux.Reduce] with a new seed for each subscription.
func (f Flux[T]) ReduceWith[A any](seed func() A, fn func(A, T) A) mono.Mono[A] {
	return mono.From(operators.ReduceWith(f, seed, fn))
}

// Collect adds every element to a container that create makes for each
// subscription, and sends it on completion. A container that has taken in an
// element and is not delivered is discarded.
func (f Flux[T]) Collect[C any](create func() C, add func(C, T)) mono.Mono[C] {
	return mono.From(operators.Collect(f, create, add))
}

// CollectSortedList is [Flux.CollectList] in the order of compare. Equal elements keep their order.
func (f Flux[T]) CollectSortedList[S []T](compare func(a, b T) int) mono.Mono[S] {
	return mono.From(operators.CollectSortedList[T, S](f, compare))
}

// CollectMap sends the last element of each key, as one map, on completion. It
// discards those that it replaces, and on an error all that it holds.
func (f Flux[T]) CollectMap[K comparable, M map[K]T](key func(T) K) mono.Mono[M] {
	return mono.From(operators.CollectMap[T, K, M](f, key))
}

// CollectMultimap sends the elements of each key, in order, as one map, on
// completion. It holds the whole stream, which an error discards.
func (f Flux[T]) CollectMultimap[K comparable, M map[K][]T](key func(T) K) mono.Mono[M] {
	return mono.From(operators.CollectMultimap[T, K, M](f, key))
}
