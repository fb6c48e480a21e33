package operators

import (
	"context"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/engine"
)

// Defer runs the stream that create makes, for each subscription.
func Defer[T any, P millrace.Publisher[T]](create func(context.Context) P) millrace.Publisher[T] {
	if create == nil {
		return missing[T]("Defer", "create")
	}
	return deferAs(engine.Stage{Name: "Defer"}, func(scope *engine.Scope) millrace.Publisher[T] { return create(scope) })
}

// TransformDeferred runs the stream that fn makes of src, for each subscription.
func TransformDeferred[T, R any, S millrace.Publisher[T], P millrace.Publisher[R]](src S, fn func(context.Context, S) P) millrace.Publisher[R] {
	if fn == nil {
		return missing[R]("TransformDeferred", "fn")
	}
	stage := engine.Stage{Name: "TransformDeferred", Others: []engine.Node{engine.PlanOf[T](src)}}
	return deferAs(stage, func(scope *engine.Scope) millrace.Publisher[R] { return fn(scope, src) })
}

// Transform returns what fn makes of src.
func Transform[S, R any, P millrace.Publisher[R]](src S, fn func(S) P) millrace.Publisher[R] {
	if fn == nil {
		return missing[R]("Transform", "fn")
	}
	return fn(src)
}

func deferAs[T any](stage engine.Stage, create func(*engine.Scope) millrace.Publisher[T]) *engine.Plan[T] {
	return engine.Lazy(stage, func(scope *engine.Scope) (*engine.Plan[T], error) { return engine.PlanOf(create(scope)), nil })
}
