package mono

import (
	"context"

	"github.com/millrace-go/millrace/internal/rule"
	"github.com/millrace-go/millrace/internal/single"
)

// Map has fn of the value.
func (m Mono[T]) Map[R any](fn func(T) R) Mono[R] {
	if fn == nil {
		return missing[R]("Map", "fn")
	}
	return of(single.Transform[T, R]("Map", m.node(), rule.Map[T, R](fn)))
}

// TryMap has fn of the value. An error discards the value and fails the Mono;
// millrace.ErrSkip leaves it empty instead.
func (m Mono[T]) TryMap[R any](fn func(context.Context, T) (R, error)) Mono[R] {
	if fn == nil {
		return missing[R]("TryMap", "fn")
	}
	return of(single.Transform[T, R]("TryMap", m.node(), rule.TryMap[T, R](fn)))
}

// FlatMap goes on with the Mono that fn makes of the value.
func (m Mono[T]) FlatMap[R any](fn func(T) Mono[R]) Mono[R] {
	if fn == nil {
		return missing[R]("FlatMap", "fn")
	}
	return of(single.FlatMap[T, R](m.node(), fn))
}

// Filter keeps the value if keep accepts it. Otherwise it discards it and is empty.
func (m Mono[T]) Filter[_ lazy](keep func(T) bool) Mono[T] {
	if keep == nil {
		return missing[T]("Filter", "keep")
	}
	return of(single.Transform[T, T]("Filter", m.node(), rule.Filter[T](keep)))
}
