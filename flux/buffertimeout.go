package flux

import (
	"time"

	"github.com/millrace-go/millrace/operators"
)

// BufferTimeout sends the elements in slices of 1 to size. A slice is due when it
// is full, when wait has passed since its first element, or on completion.
//
//	source   -a-b-c--d---------e-|     size 3, wait 6
//	result   -----[abc]----[d]---[e]|
//
// A slice that is due waits for demand, and goes on filling. It reads one slice
// ahead, so it holds at most size elements, which an error discards unless
// [FlushOnError] is given.
func (f Flux[T]) BufferTimeout[S []T](size int, wait time.Duration, options ...BufferOption) Flux[S] {
	return From(operators.BufferTimeout[T, S](f, size, wait, options...))
}

// BufferWeighted is [Flux.BufferTimeout] whose slices also weigh at most maxWeight, in
// bytes or whatever weigh returns. An element that is heavier by itself goes alone, and
// a negative weight fails the stream. It reads one element at a time, and holds one
// slice and the element that did not fit.
func (f Flux[T]) BufferWeighted[S []T](size, maxWeight int, weigh func(T) int, wait time.Duration, options ...BufferOption) Flux[S] {
	return From(operators.BufferWeighted[T, S](f, size, maxWeight, weigh, wait, options...))
}

// A BufferOption adjusts [Flux.BufferTimeout] or [Flux.BufferWeighted].
type BufferOption = operators.BufferOption

// FlushOnError makes [Flux.BufferTimeout] or [Flux.BufferWeighted] send what it holds
// before an error of its upstream. The error then waits for demand too.
func FlushOnError() BufferOption { return operators.FlushOnError() }
