package flux

import (
	"iter"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/operators"
)

// ZipWith sends fn of the first elements of both streams, then of the second, and
// completes when either has no more.
//
//	source   -a---b-c-----|
//	other    ---1-2-----3|
//	result   ---a1b2----c3|
//
// It holds up to 32 elements of each, or [Prefetch], and discards those left
// over. The first error cancels the other stream; with [DelayErrors] it waits
// until no further pair can be made.
func (f Flux[T]) ZipWith[U, R any](other millrace.Publisher[U], fn func(T, U) R, options ...Option) Flux[R] {
	return From(operators.ZipWith(f, other, fn, options...))
}

// ZipWithIterable is [Flux.ZipWith] for the elements of an iterator. It reads one
// element ahead on each side.
func (f Flux[T]) ZipWithIterable[U, R any](seq iter.Seq[U], fn func(T, U) R) Flux[R] {
	return From(operators.ZipWithIterable(f, seq, fn))
}

// Zip is [Flux.ZipWith] for any number of sources of one type. Each slice is new,
// and has one element of each source. With no sources it is empty.
func Zip[T any](sources ...millrace.Publisher[T]) Flux[[]T] { return From(operators.Zip(sources)) }

// Zip2 is [Flux.ZipWith] as a function.
func Zip2[A, B, R any](a millrace.Publisher[A], b millrace.Publisher[B], fn func(A, B) R, options ...Option) Flux[R] {
	return From(operators.Zip2(a, b, fn, options...))
}

// Zip3 is [Zip2] for three sources.
func Zip3[A, B, C, R any](a millrace.Publisher[A], b millrace.Publisher[B], c millrace.Publisher[C], fn func(A, B, C) R, options ...Option) Flux[R] {
	return From(operators.Zip3(a, b, c, fn, options...))
}

// Zip4 is [Zip2] for four sources.
func Zip4[A, B, C, D, R any](a millrace.Publisher[A], b millrace.Publisher[B], c millrace.Publisher[C], d millrace.Publisher[D], fn func(A, B, C, D) R, options ...Option) Flux[R] {
	return From(operators.Zip4(a, b, c, d, fn, options...))
}
