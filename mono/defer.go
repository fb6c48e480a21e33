package mono

import (
	"context"

	"github.com/millrace-go/millrace/internal/single"
	"github.com/millrace-go/millrace/operators"
)

// Defer calls create for each subscription, with its context, and runs the Mono
// that it returns.
func Defer[T any](create func(context.Context) Mono[T]) Mono[T] {
	if create == nil {
		return missing[T]("Defer", "create")
	}
	return of(single.Lazy[T]("Defer", nil, single.Create[T, Mono[T]](create)))
}

// Transform applies fn now, so that a chain of operators can be named and reused.
func (m Mono[T]) Transform[R any](fn func(Mono[T]) Mono[R]) Mono[R] {
	return From(operators.Transform(m, fn))
}

// TransformDeferred applies fn for each subscription, with its context. State
// that fn declares belongs to that subscription alone.
func (m Mono[T]) TransformDeferred[R any](fn func(context.Context, Mono[T]) Mono[R]) Mono[R] {
	if fn == nil {
		return of(single.Missing[R]("TransformDeferred", "fn"))
	}
	return of(single.Lazy[R]("TransformDeferred", nil, single.Transformer[T, R, Mono[T], Mono[R]]{Source: m, Fn: fn}))
}

// As returns fn(m), which keeps a function of a Mono in the chain's order.
func (m Mono[T]) As[R any](fn func(Mono[T]) R) R { return fn(m) }
