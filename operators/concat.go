package operators

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/engine"
)

// Concat runs the sources one after another.
func Concat[T any](sources []millrace.Publisher[T]) millrace.Publisher[T] {
	plans, nodes := plansOf(sources)
	choose := func(turn engine.Turn) (*engine.Plan[T], error) {
		if turn.Err != nil || turn.Index == len(plans) {
			return nil, turn.Err
		}
		return plans[turn.Index], nil
	}
	return engine.Sequence(engine.Stage{Name: "Concat", Others: nodes}, func() engine.Chooser[T] { return choose })
}

// ConcatMap runs the stream of each element to its end before it takes the next.
func ConcatMap[T, R any, P millrace.Publisher[R]](src millrace.Publisher[T], fn func(T) P) millrace.Publisher[R] {
	if fn == nil {
		return missing[R]("ConcatMap", "fn")
	}
	return engine.ConcatMap("ConcatMap", engine.PlanOf(src), func(v T) *engine.Plan[R] { return engine.PlanOf(fn(v)) })
}
