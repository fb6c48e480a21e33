package operators

import (
	"math"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/engine"
	"github.com/millrace-go/millrace/internal/fault"
)

// CombineLatest sends a slice of the latest element of every source, whenever one
// of them sends. It takes [Prefetch].
func CombineLatest[T any](sources []millrace.Publisher[T], options ...Option) millrace.Publisher[[]T] {
	if len(sources) == 0 {
		return Empty[[]T]()
	}
	plans, nodes := plansOf(sources)
	return combineLatest(engine.Stage{Name: "CombineLatest", Others: nodes}, true, options, func(c *combiner) func() []T {
		latest := make([]*holder[T], len(plans))
		for i, plan := range plans {
			latest[i] = c.open(plan)
		}
		return func() []T {
			row := make([]T, len(latest))
			for i, h := range latest {
				row[i] = h.value
			}
			return row
		}
	})
}

// CombineLatest2 is [CombineLatest] for two sources of any types, whose elements fn combines.
func CombineLatest2[A, B, R any](a millrace.Publisher[A], b millrace.Publisher[B], fn func(A, B) R, options ...Option) millrace.Publisher[R] {
	pa, pb := engine.PlanOf(a), engine.PlanOf(b)
	return combineLatest(engine.Stage{Name: "CombineLatest2", Others: []engine.Node{pa, pb}}, fn != nil, options, func(c *combiner) func() R {
		a, b := c.open(pa), c.open(pb)
		return func() R { return fn(a.value, b.value) }
	})
}

// CombineLatest3 is [CombineLatest2] for three sources.
func CombineLatest3[A, B, C, R any](a millrace.Publisher[A], b millrace.Publisher[B], c millrace.Publisher[C], fn func(A, B, C) R, options ...Option) millrace.Publisher[R] {
	pa, pb, pc := engine.PlanOf(a), engine.PlanOf(b), engine.PlanOf(c)
	return combineLatest(engine.Stage{Name: "CombineLatest3", Others: []engine.Node{pa, pb, pc}}, fn != nil, options, func(all *combiner) func() R {
		a, b, c := all.open(pa), all.open(pb), all.open(pc)
		return func() R { return fn(a.value, b.value, c.value) }
	})
}

// A combiner keeps the latest element of inlets of any types.
type combiner struct {
	core     *engine.Core
	prefetch int
	lanes    []latestLane
	lacking  int // how many lanes have had no element yet
	awaited  int // how many of those have their elements at hand
	turn     int // the lane to look at first, so that none starves
}

type latestLane struct {
	engine.InletState
	full, used       *bool
	advance, discard func()
	atHand           bool
}

func combineLatest[R any](stage engine.Stage, hasFn bool, options []Option, setup func(*combiner) (row func() R)) millrace.Publisher[R] {
	s, err := configure(fault.Check(stage.Name).Given("fn", hasFn), innerPrefetch, options, "Prefetch")
	if err != nil {
		return Error[R](err)
	}
	return engine.NewMachine(withPrefetch(stage, min(s.prefetch, math.MaxInt-1)+1), func(m *engine.Machine[R]) func() {
		c := &combiner{core: &m.Core, prefetch: s.prefetch}
		row := setup(c)
		m.OnClose = func(error) {
			for _, lane := range c.lanes {
				lane.discard()
			}
		}
		return func() {
			for m.Wanted() && c.advance() {
				if c.lacking > 0 {
					continue
				}
				result := row()
				for _, lane := range c.lanes {
					*lane.used = true
				}
				m.Emit(result)
			}
			if c.finished() && m.Live() {
				m.Close(nil)
			}
		}
	})
}

func (c *combiner) open[T any](plan *engine.Plan[T]) *holder[T] {
	in, latest, scope := c.core.Open(plan, c.prefetch), new(holder[T]), c.core.Scope()
	c.lanes = append(c.lanes, latestLane{
		InletState: in.State(), atHand: hasAtHand(plan), full: &latest.full, used: &latest.used,
		advance: func() { latest.put(scope, in.Take()) },
		discard: func() { latest.discard(scope) },
	})
	if c.lacking++; hasAtHand(plan) {
		c.awaited++
	}
	return latest
}

// advance takes one element, and reports whether there was one.
func (c *combiner) advance() bool {
	for range c.lanes {
		lane := &c.lanes[c.turn]
		if c.turn = (c.turn + 1) % len(c.lanes); !lane.Ready() || *lane.full && c.awaited > 0 {
			continue
		}
		if !*lane.full {
			if c.lacking--; lane.atHand {
				c.awaited--
			}
		}
		lane.advance()
		return true
	}
	return false
}

func (c *combiner) finished() bool {
	all := true
	for _, lane := range c.lanes {
		if lane.Done() && !*lane.full {
			return true
		}
		all = all && lane.Done()
	}
	return all
}

// hasAtHand reports whether plan answers a request without waiting. Streams start
// together, so another would overtake it by chance if nobody waited for that answer.
func hasAtHand[T any](plan *engine.Plan[T]) bool {
	return plan.Is(engine.Inline) && !plan.Is(engine.Blocking)
}

// WithLatestFrom sends fn of each element of src and the latest of other.
func WithLatestFrom[T, U, R any](src millrace.Publisher[T], other millrace.Publisher[U], fn func(T, U) R) millrace.Publisher[R] {
	if fn == nil {
		return missing[R]("WithLatestFrom", "fn")
	}
	plan, otherPlan := engine.PlanOf(src), engine.PlanOf(other)
	otherFirst := hasAtHand(otherPlan)
	return engine.NewMachine(triggered("WithLatestFrom", plan, otherPlan, passOnLimit+2), func(m *engine.Machine[R]) func() {
		updates, in := openLatest(&m.Core, otherPlan), m.Open(plan, 0)
		var latest holder[U]
		m.OnClose = func(error) { latest.discard(m.Scope()) }
		return func() {
			if otherFirst && !updates.Ended() {
				return
			}
			for in.Follow(m.Room()); in.Ready() && m.Wanted(); in.Follow(m.Room()) {
				if u, ok := updates.Poll(); ok {
					latest.put(m.Scope(), u)
				}
				if !latest.full {
					m.Scope().Discard(in.Take())
					continue
				}
				result := fn(in.Peek(), latest.value)
				in.Skip()
				latest.used = true
				m.Emit(result)
			}
			if (in.Done() || updates.Done() && !latest.full) && m.Live() {
				m.Close(nil)
			}
		}
	})
}
