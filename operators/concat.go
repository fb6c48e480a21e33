package operators

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/rule"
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
	s.Prefetch = 1 // of each inner
	if stream.IsMono[P]() {
		how := flattening{Settings: s, ordered: true, onDemand: true, usesUp: true}
		return flatten(meta.Stage{Name: "ConcatMap", Concurrency: 1}, stream.PlanOf(src), how, func(f *flattener[T, R]) func() { return f.opening(fn) })
	}
	inner := func(v T) *stream.Plan[R] { return stream.PlanOf(fn(v)) }
	if s.DelayErrors {
		return concatMapDelayError(stream.PlanOf(src), inner)
	}
	return stages.ConcatMap("ConcatMap", stream.PlanOf(src), inner)
}
