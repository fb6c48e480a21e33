package flux

import (
	"context"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/operators"
)

// FlatMap runs the Mono or Flux that fn makes of each element, up to concurrency
// at a time, and sends their elements as they come.
//
//	source   -a---b-------|
//	fn(a)     ---1-----2|
//	fn(b)         --3|
//	result   ----1--3--2--|
//
// It takes an element only when a slot is free, and holds up to 32 elements, or
// [Prefetch], of each inner stream. An inner stream that blocks needs mono.Go or a
// SubscribeOn to run beside the others; for a plain function, use [Flux.MapAsync]. The
// first error cancels the rest, unless [DelayErrors] is given.
func (f Flux[T]) FlatMap[R any, P millrace.Publisher[R]](fn func(T) P, concurrency int, options ...Option) Flux[R] {
	return From(operators.FlatMap(f, fn, concurrency, options...))
}

// FlatMapSequential is [Flux.FlatMap] that sends the inner streams in the order
// of their elements. An inner that has finished keeps its slot until its turn.
func (f Flux[T]) FlatMapSequential[R any, P millrace.Publisher[R]](fn func(T) P, concurrency int, options ...Option) Flux[R] {
	return From(operators.FlatMapSequential(f, fn, concurrency, options...))
}

// MapAsync calls fn for up to concurrency elements at a time, on goroutines of
// its own, and sends the results in order. Calls in flight and results that wait
// are at most concurrency together. The first error cancels the other calls,
// unless [DelayErrors] is given. An element that gives no result is discarded.
func (f Flux[T]) MapAsync[R any](fn func(context.Context, T) (R, error), concurrency int, options ...Option) Flux[R] {
	return From(operators.MapAsync(f, fn, concurrency, options...))
}

// MapAsyncUnordered is [Flux.MapAsync] that sends each result as soon as it is
// there, so a slow call holds up no other.
func (f Flux[T]) MapAsyncUnordered[R any](fn func(context.Context, T) (R, error), concurrency int, options ...Option) Flux[R] {
	return From(operators.MapAsyncUnordered(f, fn, concurrency, options...))
}

// Merge runs all the sources at once, and sends their elements as they come. It
// holds up to 256 of each. A source that may wait, such as [Create], runs on a goroutine
// of its own; slow callbacks need a SubscribeOn. The first error cancels the rest.
func Merge[T any](sources ...millrace.Publisher[T]) Flux[T] { return From(operators.Merge(sources)) }
