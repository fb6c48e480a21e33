package mono

import (
	"github.com/millrace-go/millrace/internal/rule"
	"github.com/millrace-go/millrace/internal/single"
)

// Handle has what fn emits, at most once, for the value. If it emits nothing, the value is
// discarded. An error discards what was emitted and fails the Mono; millrace.ErrSkip
// leaves it empty instead.
func (m Mono[T]) Handle[R any](fn func(value T, emit func(R)) error) Mono[R] {
	if fn == nil {
		return missing[R]("Handle", "fn")
	}
	return of(single.Handle(m.node(), fn))
}

// MapNotNull has the result of fn if it reports true. Otherwise it discards the value and is empty.
func (m Mono[T]) MapNotNull[R any](fn func(T) (R, bool)) Mono[R] {
	if fn == nil {
		return missing[R]("MapNotNull", "fn")
	}
	return of(single.Transform[T, R]("MapNotNull", m.node(), rule.MapSome[T, R](fn)))
}

// OfType keeps the value if its dynamic type is or implements R. Otherwise it discards it and is empty.
func (m Mono[T]) OfType[R any]() Mono[R] {
	return of(single.Transform[T, R]("OfType", m.node(), rule.Assert[T, R]{}))
}

// Cast is [Mono.OfType] that fails with millrace.ErrInvalidArgument for a value of another type.
func (m Mono[T]) Cast[R any]() Mono[R] {
	return of(single.Transform[T, R]("Cast", m.node(), rule.Assert[T, R]{Strict: true}))
}

// Hide passes everything on. It changes no result.
func (m Mono[T]) Hide[_ lazy]() Mono[T] {
	return of(single.Transform[T, T]("Hide", m.node(), rule.Peek[T](nil)))
}
