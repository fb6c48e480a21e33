package flux

import (
	"context"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/operators"
)

// Defer calls create for each subscription, and runs the Mono or Flux that it
// returns. The ctx has the subscription's values, and ends when that stream does.
func Defer[T any, P millrace.Publisher[T]](create func(context.Context) P) Flux[T] {
	return From(operators.Defer(create))
}

// Transform applies fn now, so that a chain of operators can be named and reused.
func (f Flux[T]) Transform[R any, P millrace.Publisher[R]](fn func(Flux[T]) P) Flux[R] {
	return From(operators.Transform(f, fn))
}

// TransformDeferred applies fn for each subscription, with its context. State
// that fn declares belongs to that subscription alone.
func (f Flux[T]) TransformDeferred[R any, P millrace.Publisher[R]](fn func(context.Context, Flux[T]) P) Flux[R] {
	return From(operators.TransformDeferred[T, R](f, fn))
}

// As returns fn(f), which keeps a function such as [Sum] in the chain's order.
func (f Flux[T]) As[R any](fn func(Flux[T]) R) R { return fn(f) }
