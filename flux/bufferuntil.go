package flux

import "github.com/millrace-go/millrace/operators"

// BufferUntil ends a slice with each element that last accepts, and sends what is
// left on completion. It reads only while a slice is wanted. It holds that slice,
// however long it grows, and an error discards it.
func (f Flux[T]) BufferUntil[S []T](last func(T) bool) Flux[S] {
	return From(operators.BufferUntil[T, S](f, last))
}

// BufferBefore is [Flux.BufferUntil] that starts a slice with each element that first accepts.
func (f Flux[T]) BufferBefore[S []T](first func(T) bool) Flux[S] {
	return From(operators.BufferBefore[T, S](f, first))
}

// BufferWhile is [Flux.BufferUntil] that sends each run of elements that keep
// accepts, and discards the others. No slice is empty.
func (f Flux[T]) BufferWhile[S []T](keep func(T) bool) Flux[S] {
	return From(operators.BufferWhile[T, S](f, keep))
}

// BufferUntilChanged is [Flux.BufferUntil] that sends each run of elements with the same key.
func (f Flux[T]) BufferUntilChanged[K comparable, S []T](key func(T) K) Flux[S] {
	return From(operators.BufferUntilChanged[T, S](f, key))
}
