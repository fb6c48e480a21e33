package mono

import (
	"context"

	"github.com/millrace-go/millrace/internal/engine"
	"github.com/millrace-go/millrace/operators"
)

// Map has fn of the value.
func (m Mono[T]) Map[R any](fn func(T) R) Mono[R] {
	if call, ok := engine.SketchMap(m.content, fn); ok {
		return Mono[R]{call}
	}
	return wrap(operators.Map(m.plan(), fn))
}

// TryMap has fn of the value. An error discards the value and fails the Mono.
func (m Mono[T]) TryMap[R any](fn func(context.Context, T) (R, error)) Mono[R] {
	return wrap(operators.TryMap(m.plan(), fn))
}

// FlatMap goes on with the Mono that fn makes of the value.
func (m Mono[T]) FlatMap[R any](fn func(T) Mono[R]) Mono[R] {
	return wrap(operators.FlatMapOne(m.plan(), fn))
}

// Filter keeps the value if keep accepts it. Otherwise it discards it and is empty.
func (m Mono[T]) Filter[_ lazy](keep func(T) bool) Mono[T] {
	return wrap(operators.Filter(m.plan(), keep))
}
