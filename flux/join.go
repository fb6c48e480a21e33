package flux

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/operators"
)

// Join sends fn of each pair of an element and an element of other whose spans
// overlap. A span lasts from the element's arrival until the stream that end, or
// otherEnd, makes of it sends an element or completes.
//
//	source   -a=====b=====|
//	other    ---1=====--2=|
//	result   ---a1--b1--b2|
//
// It holds the elements whose spans are open: more than maxOpen on one side fail
// the stream with millrace.ErrOverflow. It reads one element ahead on each side,
// and no further while a pair waits for demand. An element that met none is discarded.
func (f Flux[T]) Join[U, E, F, R any, P millrace.Publisher[E], Q millrace.Publisher[F]](other millrace.Publisher[U],
	end func(T) P, otherEnd func(U) Q, fn func(T, U) R, maxOpen int,
) Flux[R] {
	return From(operators.Join(f, other, end, otherEnd, fn, maxOpen))
}

// GroupJoin is [Flux.Join] that sends one result for each element: fn of it and of
// all that it met, which may be none. It collects these until the element's span
// ends, or both streams have completed.
func (f Flux[T]) GroupJoin[U, E, F, R any, P millrace.Publisher[E], Q millrace.Publisher[F]](other millrace.Publisher[U],
	end func(T) P, otherEnd func(U) Q, fn func(T, []U) R, maxOpen int,
) Flux[R] {
	return From(operators.GroupJoin(f, other, end, otherEnd, fn, maxOpen))
}
