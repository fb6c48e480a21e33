package mono

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/operators"
)

// When runs all the sources at once, discards their elements, and has a value when all have
// completed. The first error cancels the rest. As in a zip, a call that blocks needs [Go] or a
// SubscribeOn of its own to run beside the others. For sources of different types, use [Mono.And].
func When[T any](sources ...millrace.Publisher[T]) Mono[struct{}] {
	return wrap(operators.When(sources))
}

// WhenDelayError is [When] that lets every source finish, and joins their errors in the order of the sources.
func WhenDelayError[T any](sources ...millrace.Publisher[T]) Mono[struct{}] {
	return wrap(operators.When(sources, DelayErrors()))
}

// And is [When] for the Mono and a stream of any type. It takes [DelayErrors].
func (m Mono[T]) And[U any](other millrace.Publisher[U], options ...Option) Mono[struct{}] {
	return wrap(operators.And(m.plan(), other, options...))
}

// SequenceEqual has whether a and b send equal elements in the same order. It holds
// up to 32 of each, and at the first difference cancels both and discards those.
func SequenceEqual[T comparable](a, b millrace.Publisher[T]) Mono[bool] {
	return SequenceEqualFunc(a, b, func(x, y T) bool { return x == y })
}

// SequenceEqualFunc is [SequenceEqual] that compares with equal.
func SequenceEqualFunc[T, U any](a millrace.Publisher[T], b millrace.Publisher[U], equal func(T, U) bool) Mono[bool] {
	return wrap(operators.SequenceEqual(a, b, equal))
}
