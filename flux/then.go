package flux

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/operators"
)

// StartWith sends the given elements, and then subscribes to the upstream.
func (f Flux[T]) StartWith[_ lazy](elements ...T) Flux[T] {
	return From(operators.StartWith(f, elements))
}

// ConcatWith goes on with the Mono or Flux next on completion.
func (f Flux[T]) ConcatWith[_ lazy](next millrace.Publisher[T]) Flux[T] {
	return From(operators.ConcatWith(f, next))
}

// ConcatWithValues sends the given elements on completion.
func (f Flux[T]) ConcatWithValues[_ lazy](elements ...T) Flux[T] {
	return f.ConcatWith(FromSlice(elements))
}

// ConcatDelayError is [Concat] that goes on after a source has failed. The errors
// are joined, and sent at the end.
func ConcatDelayError[T any](sources ...millrace.Publisher[T]) Flux[T] {
	return From(operators.ConcatDelayError(sources))
}

// SwitchIfEmpty goes on with the Mono or Flux other if there was no element.
func (f Flux[T]) SwitchIfEmpty[_ lazy](other millrace.Publisher[T]) Flux[T] {
	return From(operators.SwitchIfEmpty(f, other))
}

// DefaultIfEmpty sends fallback if there was no element.
func (f Flux[T]) DefaultIfEmpty[_ lazy](fallback T) Flux[T] {
	return From(operators.DefaultIfEmpty(f, fallback))
}

// IgnoreElements passes on only the end. It requests everything, without waiting
// for demand, and discards it.
func (f Flux[T]) IgnoreElements[_ lazy]() mono.Mono[T] { return mono.From(operators.IgnoreElements(f)) }

// Then is [Flux.IgnoreElements] that goes on with next on completion.
func (f Flux[T]) Then[R any](next mono.Mono[R]) mono.Mono[R] { return f.IgnoreElements().Then(next) }

// ThenMany is [Flux.Then] for any Publisher.
func (f Flux[T]) ThenMany[R any](next millrace.Publisher[R]) Flux[R] {
	return From(operators.Then(f, next))
}

// ThenEmpty is [Flux.ThenMany] that discards the elements of next too.
func (f Flux[T]) ThenEmpty[U any](next millrace.Publisher[U]) mono.Mono[struct{}] {
	return f.IgnoreElements().ThenEmpty(next)
}
