package flux

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/loop"
	"github.com/millrace-go/millrace/internal/stream"
	"github.com/millrace-go/millrace/operators"
)

// MergeWith is [Merge] of the stream and other. It takes [Prefetch] and [DelayErrors].
func (f Flux[T]) MergeWith[_ lazy](other millrace.Publisher[T], options ...Option) Flux[T] {
	return f.leading(operators.Merge([]millrace.Publisher[T]{f, other}, options...))
}

// MergeDelayError is [Merge] with [DelayErrors].
func MergeDelayError[T any](sources ...millrace.Publisher[T]) Flux[T] {
	return From(operators.Merge(sources, DelayErrors()))
}

// MergeSequential runs all the sources at once, and sends all of the first, then
// all of the second. It holds up to 256 elements of each.
func MergeSequential[T any](sources ...millrace.Publisher[T]) Flux[T] {
	return From(operators.MergeSequential(sources))
}

// MergeSequentialDelayError is [MergeSequential] with [DelayErrors].
func MergeSequentialDelayError[T any](sources ...millrace.Publisher[T]) Flux[T] {
	return From(operators.MergeSequential(sources, DelayErrors()))
}

// MergeComparing merges sorted sources into one sorted stream: it waits for an
// element of each source that has not ended, and sends the least. Of equals, that
// of the earlier source goes first. It holds up to 32 elements of each.
func MergeComparing[T any](compare func(a, b T) int, sources ...millrace.Publisher[T]) Flux[T] {
	return From(operators.MergeComparing(sources, compare))
}

// MergeComparingDelayError is [MergeComparing] with [DelayErrors].
func MergeComparingDelayError[T any](compare func(a, b T) int, sources ...millrace.Publisher[T]) Flux[T] {
	return From(operators.MergeComparing(sources, compare, DelayErrors()))
}

// MergeComparingWith is [MergeComparing] of the stream and other. It takes
// [Prefetch] and [DelayErrors].
func (f Flux[T]) MergeComparingWith[_ lazy](other millrace.Publisher[T], compare func(a, b T) int, options ...Option) Flux[T] {
	return f.leading(operators.MergeComparing([]millrace.Publisher[T]{f, other}, compare, options...))
}

// MergePriority is [MergeComparing] that waits for no source: whenever there is
// demand, it sends the least of the elements that are first in their queues.
func MergePriority[T any](compare func(a, b T) int, sources ...millrace.Publisher[T]) Flux[T] {
	return From(operators.MergePriority(sources, compare))
}

// MergePriorityDelayError is [MergePriority] with [DelayErrors].
func MergePriorityDelayError[T any](compare func(a, b T) int, sources ...millrace.Publisher[T]) Flux[T] {
	return From(operators.MergePriority(sources, compare, DelayErrors()))
}

// leading returns merged, a stream that f is part of, so that it keeps to a PublishOn in f.
func (f Flux[T]) leading[_ lazy](merged millrace.Publisher[T]) Flux[T] {
	return From(loop.Following(stream.PlanOf(f), stream.PlanOf(merged)))
}
