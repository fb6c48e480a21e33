// Package mono builds streams of at most one value: the result of a call that
// has not been made yet.
//
// A [Mono] shares its operators, and the rules that they keep, with flux.Flux;
// see that package's doc. To go on as a Flux, use flux.From.
package mono

import (
	"context"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/engine"
	"github.com/millrace-go/millrace/operators"
)

// A Mono ends with a value, with none, or with an error. Its zero value fails
// with millrace.ErrInvalidArgument. Like functions, Monos must not be compared.
type Mono[T any] struct{ content[T] }

type content[T any] = engine.Sketch[T]

// lazy is the constraint of a type parameter that only postpones compilation.
type lazy interface{ struct{} }

// From returns the first element of any Publisher as a Mono, and cancels the rest.
func From[T any](publisher millrace.Publisher[T]) Mono[T] {
	plan := engine.PlanOf(publisher)
	if plan.Is(engine.Single) {
		return wrap(plan)
	}
	return wrap(operators.Take(plan, 1))
}

// wrap is for a stream that an operator has just made, and that has at most one element.
func wrap[T any](publisher millrace.Publisher[T]) Mono[T] {
	plan, ok := publisher.(*engine.Plan[T])
	if !ok {
		plan = engine.PlanOf(publisher)
	}
	return Mono[T]{engine.SketchOf(engine.MarkSingle(plan))}
}

// plan is m as a Publisher that takes no allocation to pass.
func (m Mono[T]) plan[_ lazy]() *engine.Plan[T] { return engine.Build(m.content) }

// Subscribe implements [millrace.Publisher]. Work that no scheduler moves away
// runs within this call, or within a later Request.
func (m Mono[T]) Subscribe(ctx context.Context, subscriber millrace.Subscriber[T]) {
	m.plan().Subscribe(ctx, subscriber)
}
