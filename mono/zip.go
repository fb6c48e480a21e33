package mono

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/operators"
)

// ZipWith runs both Monos at once, and has fn of their values. One that blocks
// needs a SubscribeOn of its own to run beside the other.
//
// If either is empty or fails, so does the result: the other is cancelled, and
// its value discarded. With flux.DelayErrors both finish, and the errors are joined.
func (m Mono[T]) ZipWith[U, R any](other Mono[U], fn func(T, U) R, options ...operators.Option) Mono[R] {
	return wrap(operators.ZipWith(m.plan(), other, fn, options...))
}

// ZipWhen runs the Mono that other makes of the value, and has fn of both values.
// If that Mono has none, the first value is discarded.
func (m Mono[T]) ZipWhen[U, R any](other func(T) Mono[U], fn func(T, U) R) Mono[R] {
	return wrap(operators.ZipWhen(m.plan(), other, fn))
}

// Zip is [Mono.ZipWith] for any number of Monos of one type, and has their values
// in order. With no Monos it has an empty slice.
func Zip[T any](sources ...Mono[T]) Mono[[]T] { return zipAll(sources) }

// ZipDelayError is [Zip] that lets every Mono finish, and joins their errors.
func ZipDelayError[T any](sources ...Mono[T]) Mono[[]T] {
	return zipAll(sources, operators.DelayErrors())
}

func zipAll[T any](sources []Mono[T], options ...operators.Option) Mono[[]T] {
	if len(sources) == 0 {
		return Just([]T{})
	}
	return wrap(operators.Zip(asPublishers(sources), options...))
}

func asPublishers[T any](sources []Mono[T]) []millrace.Publisher[T] {
	publishers := make([]millrace.Publisher[T], len(sources))
	for i, source := range sources {
		publishers[i] = source
	}
	return publishers
}

// Zip2 is [Mono.ZipWith] as a function.
func Zip2[A, B, R any](a Mono[A], b Mono[B], fn func(A, B) R, options ...operators.Option) Mono[R] {
	return wrap(operators.Zip2(a, b, fn, options...))
}

// Zip3 is [Zip2] for three Monos.
func Zip3[A, B, C, R any](a Mono[A], b Mono[B], c Mono[C], fn func(A, B, C) R, options ...operators.Option) Mono[R] {
	return wrap(operators.Zip3(a, b, c, fn, options...))
}

// Zip4 is [Zip2] for four Monos.
func Zip4[A, B, C, D, R any](a Mono[A], b Mono[B], c Mono[C], d Mono[D], fn func(A, B, C, D) R, options ...operators.Option) Mono[R] {
	return wrap(operators.Zip4(a, b, c, d, fn, options...))
}
