package operators

import (
	"context"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/stages"
	"github.com/millrace-go/millrace/internal/stream"
)

// Defer runs the stream that create makes, for each subscription.
func Defer[T any, P millrace.Publisher[T]](create func(context.Context) P) millrace.Publisher[T] {
	if create == nil {
		return missing[T]("Defer", "create")
	}
	return deferAs(meta.Stage{Name: "Defer"}, func(sc *scope.Scope) millrace.Publisher[T] { return create(sc) })
}

// TransformDeferred runs the stream that fn makes of src, for each subscription.
func TransformDeferred[T, R any, S millrace.Publisher[T], P millrace.Publisher[R]](src S, fn func(context.Context, S) P) millrace.Publisher[R] {
	if fn == nil {
		return missing[R]("TransformDeferred", "fn")
	}
	stage := meta.Stage{Name: "TransformDeferred", Others: []meta.Node{stream.PlanOf[T](src)}}
	return deferAs(stage, func(sc *scope.Scope) millrace.Publisher[R] { return fn(sc, src) })
}

// Transform returns what fn makes of src.
func Transform[S, R any, P millrace.Publisher[R]](src S, fn func(S) P) millrace.Publisher[R] {
	if fn == nil {
		return missing[R]("Transform", "fn")
	}
	return fn(src)
}

func deferAs[T any](stage meta.Stage, create func(*scope.Scope) millrace.Publisher[T]) *stream.Plan[T] {
	return stages.Lazy(stage, func(sc *scope.Scope) (*stream.Plan[T], error) { return stream.PlanOf(create(sc)), nil })
}
