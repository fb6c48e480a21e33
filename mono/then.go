package mono

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/single"
	"github.com/millrace-go/millrace/operators"
)

// SwitchIfEmpty goes on with other if there was no value.
func (m Mono[T]) SwitchIfEmpty[_ lazy](other Mono[T]) Mono[T] {
	return of(single.SwitchIfEmpty(m.node(), other.node()))
}

// DefaultIfEmpty has fallback if there was no value.
func (m Mono[T]) DefaultIfEmpty[_ lazy](fallback T) Mono[T] {
	return of(single.DefaultIfEmpty(m.node(), fallback))
}

// IgnoreElement discards the value, and passes on only the end. It waits for no demand.
func (m Mono[T]) IgnoreElement[_ lazy]() Mono[T] {
	return of(single.Ignore(m.node()))
}

// IgnoreElements discards the elements of any Publisher, and passes on only its end.
func IgnoreElements[T any](publisher millrace.Publisher[T]) Mono[T] {
	return wrap(operators.IgnoreElements(publisher))
}

// Then discards the value, if there is one, and goes on with next.
func (m Mono[T]) Then[R any](next Mono[R]) Mono[R] {
	return of(single.Then(m.node(), next.node()))
}

// ThenReturn is [Mono.Then] with a value that is known already.
func (m Mono[T]) ThenReturn[R any](value R) Mono[R] {
	return of(single.ThenReturn(m.node(), value))
}

// ThenEmpty is [Mono.Then] for any Publisher, whose elements it discards too.
func (m Mono[T]) ThenEmpty[U any](next millrace.Publisher[U]) Mono[struct{}] {
	return wrap(operators.ThenEmpty(m.plan(), next))
}
