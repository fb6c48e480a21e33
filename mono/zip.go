package mono

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/rule"
	"github.com/millrace-go/millrace/internal/single"
	"github.com/millrace-go/millrace/internal/stages"
)

// ZipWith runs both Monos at once, and has fn of their values. One that blocks
// needs [Go] or a SubscribeOn of its own to run beside the other.
//
// If either is empty or fails, so does the result: the other is cancelled, and
// its value discarded. With [DelayErrors] both finish, and the errors are joined.
func (m Mono[T]) ZipWith[U, R any](other Mono[U], fn func(T, U) R, options ...Option) Mono[R] {
	return zip(single.ZipKind{Name: "ZipWith", OfUpstream: true}, fn != nil, options, func(kind single.ZipKind) *single.Node[R] {
		return single.Zip[T, U, single.None, single.None, R](kind, m.node(), other.node(), nil, nil, single.Pair[T, U, R](fn))
	})
}

// ZipWhen runs the Mono that other makes of the value, and has fn of both values.
// If that Mono has none, the first value is discarded.
func (m Mono[T]) ZipWhen[U, R any](other func(T) Mono[U], fn func(T, U) R) Mono[R] {
	if err := fault.Check("ZipWhen").Given("other", other != nil).Given("fn", fn != nil).Err; err != nil {
		return Error[R](err)
	}
	return of(single.Hold[T, U, R](single.ZipWhen, m.node(), stages.ZipWhen[T, U, R, Mono[U]]{Make: other, Combine: fn}))
}

// Zip is [Mono.ZipWith] for any number of Monos of one type, and has their values
// in order. With no Monos it has an empty slice.
func Zip[T any](sources ...Mono[T]) Mono[[]T] { return zipAll(sources, false) }

// ZipDelayError is [Zip] that lets every Mono finish, and joins their errors.
func ZipDelayError[T any](sources ...Mono[T]) Mono[[]T] {
	return zipAll(sources, true)
}

func zipAll[T any](sources []Mono[T], delayErrors bool) Mono[[]T] {
	if len(sources) == 0 {
		return Just([]T{})
	}
	return of(single.ZipAll[T](single.ZipKind{Name: "Zip", DelayErrors: delayErrors}, sources))
}

func asPublishers[T any](sources []Mono[T]) []millrace.Publisher[T] {
	publishers := make([]millrace.Publisher[T], len(sources))
	for i, source := range sources {
		publishers[i] = source
	}
	return publishers
}

// Zip2 is [Mono.ZipWith] as a function.
func Zip2[A, B, R any](a Mono[A], b Mono[B], fn func(A, B) R, options ...Option) Mono[R] {
	return zip(single.ZipKind{Name: "Zip2"}, fn != nil, options, func(kind single.ZipKind) *single.Node[R] {
		return single.Zip[A, B, single.None, single.None, R](kind, a.node(), b.node(), nil, nil, single.Pair[A, B, R](fn))
	})
}

// Zip3 is [Zip2] for three Monos.
func Zip3[A, B, C, R any](a Mono[A], b Mono[B], c Mono[C], fn func(A, B, C) R, options ...Option) Mono[R] {
	return zip(single.ZipKind{Name: "Zip3"}, fn != nil, options, func(kind single.ZipKind) *single.Node[R] {
		return single.Zip[A, B, C, single.None, R](kind, a.node(), b.node(), c.node(), nil, single.Triple[A, B, C, R](fn))
	})
}

// Zip4 is [Zip2] for four Monos.
func Zip4[A, B, C, D, R any](a Mono[A], b Mono[B], c Mono[C], d Mono[D], fn func(A, B, C, D) R, options ...Option) Mono[R] {
	return zip(single.ZipKind{Name: "Zip4"}, fn != nil, options, func(kind single.ZipKind) *single.Node[R] {
		return single.Zip[A, B, C, D, R](kind, a.node(), b.node(), c.node(), d.node(), single.Quadruple[A, B, C, D, R](fn))
	})
}

func zip[R any](kind single.ZipKind, hasFn bool, options []Option, build func(single.ZipKind) *single.Node[R]) Mono[R] {
	s, err := rule.Configure(fault.Check(kind.Name).Given("fn", hasFn), 1, options, "Prefetch", "DelayErrors")
	if err != nil {
		return Error[R](err)
	}
	kind.DelayErrors = s.DelayErrors
	return of(build(kind))
}
