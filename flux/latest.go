package flux

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/operators"
)

// CombineLatest2 sends fn of the latest elements of a and b whenever either sends,
// once both have. It completes when both have, or when one turns out to be empty.
//
//	a        -a-b-----c--|
//	b        -----1-2|
//	result   -----b1b2c2-|
//
// Beside the latest, it holds up to 32 elements of each, or [Prefetch], and takes
// those that wait in turns. An element that was in no result is discarded.
func CombineLatest2[A, B, R any](a millrace.Publisher[A], b millrace.Publisher[B], fn func(A, B) R, options ...Option) Flux[R] {
	return From(operators.CombineLatest2(a, b, fn, options...))
}

// CombineLatest3 is [CombineLatest2] for three sources.
func CombineLatest3[A, B, C, R any](a millrace.Publisher[A], b millrace.Publisher[B], c millrace.Publisher[C], fn func(A, B, C) R, options ...Option) Flux[R] {
	return From(operators.CombineLatest3(a, b, c, fn, options...))
}

// CombineLatest is [CombineLatest2] for any number of sources of one type. Each
// slice is new. With no sources it is empty.
func CombineLatest[T any](sources ...millrace.Publisher[T]) Flux[[]T] {
	return From(operators.CombineLatest(sources))
}

// WithLatestFrom sends fn of each element and the latest element of other. It
// discards the elements that come before other has one, and completes early if
// other is empty. An error of other fails the stream.
//
//	source   -a---b---c-|
//	other    ---1--2-3
//	result   -----b1--c3|
//
// It requests all of other, and discards what was in no result. Of the upstream it
// requests no more than its demand, and at most 256 at a time.
func (f Flux[T]) WithLatestFrom[U, R any](other millrace.Publisher[U], fn func(T, U) R) Flux[R] {
	return From(operators.WithLatestFrom(f, other, fn))
}
