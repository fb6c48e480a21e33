package mono

import "github.com/millrace-go/millrace/operators"

// Handle has what fn emits, at most once, for the value. If it emits nothing, the
// value is discarded. An error fails the Mono, and discards what was emitted.
func (m Mono[T]) Handle[R any](fn func(value T, emit func(R)) error) Mono[R] {
	if fn == nil {
		return wrap(operators.HandleEach[T, R](m.plan(), nil))
	}
	return wrap(operators.HandleEach(m.plan(), func(value T, emit func(R)) (bool, error) { return true, fn(value, emit) }))
}

// MapNotNull has the result of fn if it reports true. Otherwise it discards the value and is empty.
func (m Mono[T]) MapNotNull[R any](fn func(T) (R, bool)) Mono[R] {
	return wrap(operators.MapNotNull(m.plan(), fn))
}

// OfType keeps the value if its dynamic type is or implements R. Otherwise it discards it and is empty.
func (m Mono[T]) OfType[R any]() Mono[R] { return wrap(operators.OfType[R](m.plan())) }

// Cast is [Mono.OfType] that fails with millrace.ErrInvalidArgument for a value of another type.
func (m Mono[T]) Cast[R any]() Mono[R] { return wrap(operators.Cast[R](m.plan())) }

// Hide passes everything on, and keeps the stages below from taking short cuts
// for a known source, such as using the value of [Just] without subscribing.
func (m Mono[T]) Hide[_ lazy]() Mono[T] { return wrap(operators.Hide(m.plan())) }
