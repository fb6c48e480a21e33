package operators

import (
	"iter"
	"slices"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/engine"
	"github.com/millrace-go/millrace/internal/fault"
)

// Zip sends a slice of the first elements of the sources, then one of the second,
// until a source has no more. It takes [Prefetch] and [DelayErrors].
func Zip[T any](sources []millrace.Publisher[T], options ...Option) millrace.Publisher[[]T] {
	if len(sources) == 0 {
		return Empty[[]T]()
	}
	plans, nodes := plansOf(sources)
	return zip(engine.Stage{Name: "Zip", Others: nodes}, true, options, func(z *zipper) func() []T {
		inlets := make([]*engine.Inlet[T], len(plans))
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
	a, b := engine.PlanOf(src), engine.PlanOf(other)
	return zipPair(engine.Stage{Name: "ZipWith", Upstream: a, Others: []engine.Node{b}}, a, b, fn, options)
}

// Zip2 is [Zip] for two sources of any types, whose elements fn combines.
func Zip2[A, B, R any](a millrace.Publisher[A], b millrace.Publisher[B], fn func(A, B) R, options ...Option) millrace.Publisher[R] {
	pa, pb := engine.PlanOf(a), engine.PlanOf(b)
	return zipPair(engine.Stage{Name: "Zip2", Others: []engine.Node{pa, pb}}, pa, pb, fn, options)
}

func zipPair[A, B, R any](stage engine.Stage, pa *engine.Plan[A], pb *engine.Plan[B], fn func(A, B) R, options []Option) millrace.Publisher[R] {
	return zip(stage, fn != nil, options, func(z *zipper) func() R {
		a, b := z.open(pa), z.open(pb)
		return func() R { return fn(a.Peek(), b.Peek()) }
	})
}

// Zip3 is [Zip2] for three sources.
func Zip3[A, B, C, R any](a millrace.Publisher[A], b millrace.Publisher[B], c millrace.Publisher[C], fn func(A, B, C) R, options ...Option) millrace.Publisher[R] {
	pa, pb, pc := engine.PlanOf(a), engine.PlanOf(b), engine.PlanOf(c)
	return zip(engine.Stage{Name: "Zip3", Others: []engine.Node{pa, pb, pc}}, fn != nil, options, func(z *zipper) func() R {
		a, b, c := z.open(pa), z.open(pb), z.open(pc)
		return func() R { return fn(a.Peek(), b.Peek(), c.Peek()) }
	})
}

// Zip4 is [Zip2] for four sources.
func Zip4[A, B, C, D, R any](a millrace.Publisher[A], b millrace.Publisher[B], c millrace.Publisher[C], d millrace.Publisher[D], fn func(A, B, C, D) R, options ...Option) millrace.Publisher[R] {
	pa, pb, pc, pd := engine.PlanOf(a), engine.PlanOf(b), engine.PlanOf(c), engine.PlanOf(d)
	return zip(engine.Stage{Name: "Zip4", Others: []engine.Node{pa, pb, pc, pd}}, fn != nil, options, func(z *zipper) func() R {
		a, b, c, d := z.open(pa), z.open(pb), z.open(pc), z.open(pd)
		return func() R { return fn(a.Peek(), b.Peek(), c.Peek(), d.Peek()) }
	})
}

// ZipWithIterable is [ZipWith] for the elements of an iterator, read one ahead.
func ZipWithIterable[T, U, R any](src millrace.Publisher[T], seq iter.Seq[U], fn func(T, U) R) millrace.Publisher[R] {
	if seq == nil {
		return missing[R]("ZipWithIterable", "seq")
	}
	a, b := engine.PlanOf(src), engine.PlanOf(FromSeq(seq))
	return zipPair(engine.Stage{Name: "ZipWithIterable", Upstream: a, Others: []engine.Node{b}}, a, b, fn, []Option{Prefetch(1)})
}

// ZipWhen sends fn of each element and the first element of the stream that other
// makes of it. An element whose stream is empty is discarded.
func ZipWhen[T, U, R any, P millrace.Publisher[U]](src millrace.Publisher[T], other func(T) P, fn func(T, U) R) millrace.Publisher[R] {
	if err := fault.Check("ZipWhen").Given("other", other != nil).Given("fn", fn != nil).Err; err != nil {
		return Error[R](err)
	}
	return engine.ConcatMap("ZipWhen", engine.PlanOf(src), func(v T) *engine.Plan[R] {
		return engine.NewRelay(engine.Stage{Name: "ZipWhen"}, engine.PlanOf(Take(other(v), 1)), func(r *engine.Relay[R]) func(U) bool {
			combined := false
			r.OnEnd = func(outcome error) error {
				if !combined {
					r.Scope().Discard(v)
				}
				return outcome
			}
			return func(u U) bool {
				result := fn(v, u)
				combined = true
				return r.Emit(result)
			}
		})
	})
}

// A zipper lines up inlets of any types.
type zipper struct {
	core *engine.Core
	settings
	lanes     []zipLane
	errs      delayedErrors
	ready     int  // how many lanes, from the first on, are known to have an element
	settled   int  // likewise, to have an element or to have ended
	exhausted bool // a lane is Done, so there will be no further row
}

type zipLane struct {
	engine.InletState
	advance func()
}

// zip runs a zipper. Setup opens the lanes, and returns the function that makes a
// row from their first elements, without taking them.
func zip[R any](stage engine.Stage, hasFn bool, options []Option, setup func(*zipper) (row func() R)) millrace.Publisher[R] {
	s, err := configure(fault.Check(stage.Name).Given("fn", hasFn), innerPrefetch, options, "Prefetch", "DelayErrors")
	if err != nil {
		return Error[R](err)
	}
	return engine.NewMachine(withPrefetch(stage, s.prefetch), func(m *engine.Machine[R]) func() {
		z := &zipper{core: &m.Core, settings: s}
		row := setup(z)
		m.OnStart = func() { z.exhausted = slices.ContainsFunc(z.lanes, func(lane zipLane) bool { return lane.Done() }) }
		return func() {
			for z.hasRow() && m.Wanted() {
				result := row()
				z.advance()
				m.Emit(result)
			}
			if z.finished() && m.Live() {
				m.Close(z.errs.take())
			}
		}
	})
}

func (z *zipper) open[T any](plan *engine.Plan[T]) *engine.Inlet[T] {
	in := z.core.OpenInStep(plan, z.prefetch)
	z.errs.watch(z.core, in, z.delayErrors, func() { z.exhausted = z.exhausted || in.Done() })
	z.lanes = append(z.lanes, zipLane{in.State(), func() { in.Skip() }})
	return in
}

func (z *zipper) hasRow() bool {
	for z.ready < len(z.lanes) && z.lanes[z.ready].Ready() {
		z.ready++
	}
	return z.ready == len(z.lanes)
}

func (z *zipper) advance() {
	for _, lane := range z.lanes {
		lane.advance()
		z.exhausted = z.exhausted || lane.Done()
	}
	z.ready = 0
}

// finished lets every lane have its say on the last row if errors are delayed.
func (z *zipper) finished() bool {
	if !z.exhausted || !z.delayErrors {
		return z.exhausted
	}
	for z.settled < len(z.lanes) && (z.lanes[z.settled].Ready() || z.lanes[z.settled].Done()) {
		z.settled++
	}
	return z.settled == len(z.lanes)
}
