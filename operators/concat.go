package operators

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/engine"
	"github.com/millrace-go/millrace/internal/fault"
)

// Concat runs the sources one after another.
func Concat[T any](sources []millrace.Publisher[T]) millrace.Publisher[T] {
	plans, nodes := plansOf(sources)
	return inTurn(engine.Stage{Name: "Concat", Others: nodes}, plans...)
}

// FlatMapOne is [ConcatMap] under the name that it has for a stream of one element.
func FlatMapOne[T, R any, P millrace.Publisher[R]](src millrace.Publisher[T], fn func(T) P) millrace.Publisher[R] {
	if fn == nil {
		return missing[R]("FlatMap", "fn")
	}
	return engine.ConcatMap("FlatMap", engine.PlanOf(src), func(v T) *engine.Plan[R] { return engine.PlanOf(fn(v)) })
}

// ConcatMap runs the stream of each element to its end before it takes the next.
// It takes [DelayErrors].
func ConcatMap[T, R any, P millrace.Publisher[R]](src millrace.Publisher[T], fn func(T) P, options ...Option) millrace.Publisher[R] {
	s, err := configure(fault.Check("ConcatMap").Given("fn", fn != nil), 1, options, "DelayErrors")
	if err != nil {
		return Error[R](err)
	}
	inner := func(v T) *engine.Plan[R] { return engine.PlanOf(fn(v)) }
	if s.delayErrors {
		return concatMapDelayError(engine.PlanOf(src), inner)
	}
	return engine.ConcatMap("ConcatMap", engine.PlanOf(src), inner)
}
