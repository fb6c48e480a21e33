package operators

import (
	"iter"
	"slices"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/loop"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/rule"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/stages"
	"github.com/millrace-go/millrace/internal/stream"
)

// Zip sends a slice of the first elements of the sources, then one of the second,
// until a source has no more. It takes [Prefetch] and [DelayErrors].
func Zip[T any](sources []millrace.Publisher[T], options ...Option) millrace.Publisher[[]T] {
	if len(sources) == 0 {
		return Empty[[]T]()
	}
	plans, nodes := plansOf(sources)
	return zip(meta.Stage{Name: "Zip", Others: nodes}, true, options, func(z *zipper) func() []T {
		inlets := make([]*loop.Inlet[T], len(plans))
		for i, plan := range plans {
			inlets[i] = z.open(plan)
		}
		return func() []T {
			row := make([]T, len(inlets))
			for i, in := range inlets {
				row[i] = in.Peek()
			}
			return row
		}
	})
}

// ZipWith is [Zip2] as a stage of src.
func ZipWith[T, U, R any](src millrace.Publisher[T], other millrace.Publisher[U], fn func(T, U) R, options ...Option) millrace.Publisher[R] {
	a, b := stream.PlanOf(src), stream.PlanOf(other)
	return zipPair(meta.Stage{Name: "ZipWith", Upstream: a, Others: []meta.Node{b}}, a, b, fn, options)
}

// Zip2 is [Zip] for two sources of any types, whose elements fn combines.
func Zip2[A, B, R any](a millrace.Publisher[A], b millrace.Publisher[B], fn func(A, B) R, options ...Option) millrace.Publisher[R] {
	pa, pb := stream.PlanOf(a), stream.PlanOf(b)
	return zipPair(meta.Stage{Name: "Zip2", Others: []meta.Node{pa, pb}}, pa, pb, fn, options)
}

func zipPair[A, B, R any](stage meta.Stage, pa *stream.Plan[A], pb *stream.Plan[B], fn func(A, B) R, options []Option) millrace.Publisher[R] {
	return zip(stage, fn != nil, options, func(z *zipper) func() R {
		a, b := z.open(pa), z.open(pb)
		return func() R { return fn(a.Peek(), b.Peek()) }
	})
}

// Zip3 is [Zip2] for three sources.
func Zip3[A, B, C, R any](a millrace.Publisher[A], b millrace.Publisher[B], c millrace.Publisher[C], fn func(A, B, C) R, options ...Option) millrace.Publisher[R] {
	pa, pb, pc := stream.PlanOf(a), stream.PlanOf(b), stream.PlanOf(c)
	return zip(meta.Stage{Name: "Zip3", Others: []meta.Node{pa, pb, pc}}, fn != nil, options, func(z *zipper) func() R {
		a, b, c := z.open(pa), z.open(pb), z.open(pc)
		return func() R { return fn(a.Peek(), b.Peek(), c.Peek()) }
	})
}

// Zip4 is [Zip2] for four sources.
func Zip4[A, B, C, D, R any](a millrace.Publisher[A], b millrace.Publisher[B], c millrace.Publisher[C], d millrace.Publisher[D], fn func(A, B, C, D) R, options ...Option) millrace.Publisher[R] {
	pa, pb, pc, pd := stream.PlanOf(a), stream.PlanOf(b), stream.PlanOf(c), stream.PlanOf(d)
	return zip(meta.Stage{Name: "Zip4", Others: []meta.Node{pa, pb, pc, pd}}, fn != nil, options, func(z *zipper) func() R {
		a, b, c, d := z.open(pa), z.open(pb), z.open(pc), z.open(pd)
		return func() R { return fn(a.Peek(), b.Peek(), c.Peek(), d.Peek()) }
	})
}

// ZipWithIterable is [ZipWith] for the elements of an iterator, read one ahead.
func ZipWithIterable[T, U, R any](src millrace.Publisher[T], seq iter.Seq[U], fn func(T, U) R) millrace.Publisher[R] {
	if seq == nil {
		return missing[R]("ZipWithIterable", "seq")
	}
	if fn == nil {
		return missing[R]("ZipWithIterable", "fn")
	}
	plan, stage := stream.PlanOf(src), meta.Stage{Name: "ZipWithIterable", MayEnd: true}
	stage.Upstream = plan
	return stages.Lazy(stage, func(sc *scope.Scope) (*stream.Plan[R], error) {
		values, ok := stages.Iterate(sc, seq)
		if !ok {
			return nil, values.Err
		}
		return stream.NewRelay(stage, plan, func(r *stream.Relay[R]) func(T) bool {
			r.OnEnd = func(outcome error) error {
				if values.Stop() {
					sc.Report(values.Err)
				}
				return outcome
			}
			return func(v T) bool {
				taken := r.Emit(fn(v, values.Value))
				if !values.Next() {
					r.Stop(values.Err)
				}
				return taken
			}
		}), nil
	})
}

// A zipper lines up inlets of any types.
type zipper struct {
	loop *loop.Loop
	rule.Settings
	inputs    []zipInput
	errs      delayedErrors
	ready     int  // how many inputs, from the first on, are known to have an element
	settled   int  // likewise, to have an element or to have ended
	exhausted bool // a input is Done, so there will be no further row
}

type zipInput struct {
	loop.InletState
	advance func()
}

// zip runs a zipper. Setup opens the inputs, and returns the function that makes a
// row from their first elements, without taking them.
func zip[R any](stage meta.Stage, hasFn bool, options []Option, setup func(*zipper) (row func() R)) millrace.Publisher[R] {
	s, err := rule.Configure(fault.Check(stage.Name).Given("fn", hasFn), innerPrefetch, options, "Prefetch", "DelayErrors")
	if err != nil {
		return Error[R](err)
	}
	return loop.NewMachine(withPrefetch(stage, s.Prefetch), func(m *loop.Machine[R]) func() {
		z := &zipper{loop: &m.Loop, Settings: s}
		row := setup(z)
		m.OnStart = func() { z.exhausted = slices.ContainsFunc(z.inputs, func(input zipInput) bool { return input.Done() }) }
		return func() {
			for z.hasRow() && m.Wanted() {
				result := row()
				z.advance()
				m.Emit(result)
			}
			if z.finished() && m.Live() {
				m.Close(z.errs.take(nil))
			}
		}
	})
}

func (z *zipper) open[T any](plan *stream.Plan[T]) *loop.Inlet[T] {
	in := z.loop.OpenInStep(plan, z.Prefetch)
	z.errs.watch(z.loop, in, z.DelayErrors, func() { z.exhausted = z.exhausted || in.Done() })
	z.inputs = append(z.inputs, zipInput{in.State(), func() { in.Skip() }})
	return in
}

func (z *zipper) hasRow() bool {
	for z.ready < len(z.inputs) && z.inputs[z.ready].Ready() {
		z.ready++
	}
	return z.ready == len(z.inputs)
}

func (z *zipper) advance() {
	for _, input := range z.inputs {
		input.advance()
		z.exhausted = z.exhausted || input.Done()
	}
	z.ready = 0
}

// finished lets every input have its say on the last row if errors are delayed.
func (z *zipper) finished() bool {
	if !z.exhausted || !z.DelayErrors {
		return z.exhausted
	}
	for z.settled < len(z.inputs) && (z.inputs[z.settled].Ready() || z.inputs[z.settled].Done()) {
		z.settled++
	}
	return z.settled == len(z.inputs)
}
