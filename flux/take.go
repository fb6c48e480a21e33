package flux

import "github.com/millrace-go/millrace/operators"

// TakeWhile sends elements while keep accepts them. It discards the first that it
// refuses, cancels the upstream and completes.
func (f Flux[T]) TakeWhile[_ lazy](keep func(T) bool) Flux[T] {
	return From(operators.TakeWhile(f, keep))
}

// TakeUntil sends elements up to and including the first that isLast accepts. Then
// it cancels the upstream and completes.
func (f Flux[T]) TakeUntil[_ lazy](isLast func(T) bool) Flux[T] {
	return From(operators.TakeUntil(f, isLast))
}

// TakeLast sends the last n elements on completion. It requests everything at the
// first demand, holds n, and discards the others.
func (f Flux[T]) TakeLast[_ lazy](n int) Flux[T] { return From(operators.TakeLast(f, n)) }
