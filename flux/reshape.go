package flux

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/operators"
)

// Handle maps, filters and ends the stream in one function. For each element, fn may call
// emit once; if it does not, the element is discarded. A second call is millrace.ErrOverflow.
//
// Fn returns false to complete the stream. An error discards what it emitted and fails the
// stream, unless it is millrace.ErrSkip.
func (f Flux[T]) Handle[R any](fn func(element T, emit func(R)) (more bool, err error)) Flux[R] {
	return From(operators.HandleEach(f, fn))
}

// MapNotNull sends the results that fn reports true for, and discards the other elements.
func (f Flux[T]) MapNotNull[R any](fn func(T) (R, bool)) Flux[R] {
	return From(operators.MapNotNull(f, fn))
}

// OfType sends the elements whose dynamic type is or implements R, and discards the others.
func (f Flux[T]) OfType[R any]() Flux[R] { return From(operators.OfType[R](f)) }

// Cast is [Flux.OfType] that fails with millrace.ErrInvalidArgument at an element of another type.
func (f Flux[T]) Cast[R any]() Flux[R] { return From(operators.Cast[R](f)) }

// Indexed is an element, Value, with its place in the stream, Index.
type Indexed[T any] = operators.Indexed[T]

// Index sends each element with its place, from 0.
func (f Flux[T]) Index[I Indexed[T]]() Flux[I] { return From(operators.Index[T, I](f)) }

// Scan sends seed, and then the running result after each element. Every
// subscription starts from the same seed, so fn must not change what it points to.
func (f Flux[T]) Scan[A any](seed A, fn func(A, T) A) Flux[A] {
	return From(operators.Scan(f, seed, fn))
}

// ScanWith is [Flux.Scan] with a new seed for each subscription.
func (f Flux[T]) ScanWith[A any](seed func() A, fn func(A, T) A) Flux[A] {
	return From(operators.ScanWith(f, seed, fn))
}

// FlatMapIterable sends the elements of the slice that fn makes of each element,
// in order. It holds one slice's elements, and discards those that it cannot send.
func (f Flux[T]) FlatMapIterable[R any](fn func(T) []R) Flux[R] {
	return From(operators.FlatMapIterable(f, fn))
}

// ConcatMapIterable is [Flux.FlatMapIterable]: slices cannot interleave.
func (f Flux[T]) ConcatMapIterable[R any](fn func(T) []R) Flux[R] { return f.FlatMapIterable(fn) }

// FlatMapMany goes on with the Flux that fn makes of the value of m.
func FlatMapMany[T, R any, P millrace.Publisher[R]](m mono.Mono[T], fn func(T) P) Flux[R] {
	return From(operators.ConcatMap(m, fn))
}

// Sort sends the elements in the order of compare, such as cmp.Compare, on
// completion. Equal ones keep their order. It holds the whole stream.
func (f Flux[T]) Sort[_ lazy](compare func(a, b T) int) Flux[T] {
	return From(operators.Sort(f, compare))
}

// Hide passes everything on, and changes no result. It keeps the stages below from
// using a faster way to read a source that they know, such as a slice.
func (f Flux[T]) Hide[_ lazy]() Flux[T] { return From(operators.Hide(f)) }
