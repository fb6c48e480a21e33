package operators

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/rule"
	"github.com/millrace-go/millrace/internal/single"
	"github.com/millrace-go/millrace/internal/stages"
	"github.com/millrace-go/millrace/internal/stream"
)

// Concat runs the sources one after another.
func Concat[T any](sources []millrace.Publisher[T]) millrace.Publisher[T] {
	plans, nodes := plansOf(sources)
	return stages.InOrder(meta.Stage{Name: "Concat", Others: nodes}, plans...)
}

// ConcatMap runs the stream of each element to its end before it takes the next.
// It takes [Prefetch] and [DelayErrors].
func ConcatMap[T, R any, P millrace.Publisher[R]](src millrace.Publisher[T], fn func(T) P, options ...Option) millrace.Publisher[R] {
	s, err := rule.Configure(fault.Check("ConcatMap").Given("fn", fn != nil), 0, options, "Prefetch", "DelayErrors")
	if err != nil {
		return Error[R](err)
	}
	if s.Prefetch > 0 {
		src = LimitRate(src, s.Prefetch)
	}
	plan := stream.PlanOf(src)
	inner := func(v T) *stream.Plan[R] { return stream.PlanOf(fn(v)) }
	switch {
	case s.DelayErrors:
		return concatMapDelayError(plan, inner)
	case stream.IsMono[P]():
		return stages.ConcatMapMono("ConcatMap", plan, func(v T) *single.Node[R] { return single.Of[R](fn(v)) })
	}
	return stages.ConcatMap("ConcatMap", plan, inner)
}
