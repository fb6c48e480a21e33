package flux

import (
	"time"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/operators"
)

// BufferBy ends a slice at each element of boundary, unless it would be empty.
// When either stream completes, it sends what is left and completes.
//
//	source     -a-b-------c-|
//	boundary   -----x--x----
//	result     -----[ab]----[c]|
//
// A slice grows until its boundary comes; [Flux.BufferTimeout] has a limit. While
// one waits for demand, at most 256 more elements are read. An error discards them all.
func (f Flux[T]) BufferBy[U any, S []T](boundary millrace.Publisher[U]) Flux[S] {
	return From(operators.BufferBy[T, U, S](f, boundary))
}

// BufferEvery is [Flux.BufferBy] with a boundary once a period.
func (f Flux[T]) BufferEvery[S []T](period time.Duration) Flux[S] {
	return From(operators.BufferEvery[T, S](f, period))
}

// BufferWhen starts a slice at each element of openings, and ends it when the
// stream that closing makes of that element sends one or completes. Slices may
// overlap, and none is empty. An element that is in no slice is discarded.
//
//	source     -a-b-c-d-e-f|
//	openings   --x-----y
//	closing      ----|   (from each opening)
//	result     ------[bc]--[ef]|
//
// More than maxOpen slices at once fail the stream with millrace.ErrOverflow. While
// a slice waits for demand, at most 32 more elements are read.
func (f Flux[T]) BufferWhen[U, V any, P millrace.Publisher[V], S []T](openings millrace.Publisher[U], closing func(U) P, maxOpen int) Flux[S] {
	return From(operators.BufferWhen[T, U, V, S](f, openings, closing, maxOpen))
}
