package operators

import (
	"math"
	"slices"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/loop"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/queue"
	"github.com/millrace-go/millrace/internal/rule"
	"github.com/millrace-go/millrace/internal/stream"
)

// CombineLatest sends a slice of the latest element of every source, whenever one
// of them sends. It takes [Prefetch].
func CombineLatest[T any](sources []millrace.Publisher[T], options ...Option) millrace.Publisher[[]T] {
	if len(sources) == 0 {
		return Empty[[]T]()
	}
	plans, nodes := plansOf(sources)
	return combineLatest(meta.Stage{Name: "CombineLatest", Others: nodes}, true, options, func(c *combiner) func() []T {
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
	pa, pb := stream.PlanOf(a), stream.PlanOf(b)
	return combineLatest(meta.Stage{Name: "CombineLatest2", Others: []meta.Node{pa, pb}}, fn != nil, options, func(c *combiner) func() R {
		a, b := c.open(pa), c.open(pb)
		return func() R { return fn(a.value, b.value) }
	})
}

// CombineLatest3 is [CombineLatest2] for three sources.
func CombineLatest3[A, B, C, R any](a millrace.Publisher[A], b millrace.Publisher[B], c millrace.Publisher[C], fn func(A, B, C) R, options ...Option) millrace.Publisher[R] {
	pa, pb, pc := stream.PlanOf(a), stream.PlanOf(b), stream.PlanOf(c)
	return combineLatest(meta.Stage{Name: "CombineLatest3", Others: []meta.Node{pa, pb, pc}}, fn != nil, options, func(all *combiner) func() R {
		a, b, c := all.open(pa), all.open(pb), all.open(pc)
		return func() R { return fn(a.value, b.value, c.value) }
	})
}

// A combiner keeps the latest element of inlets of any types.
type combiner struct {
	loop     *loop.Loop
	prefetch int
	inputs   []latestInput
	lacking  int             // how many inputs have had no element yet
	awaited  int             // how many of those have their elements at hand
	arrivals queue.FIFO[int] // the input of each element that waits, in the order in which they came
}

type latestInput struct {
	loop.InletState
	full, used       *bool
	advance, discard func()
	atHand           bool
	noted            int  // of its ready elements, those that are in arrivals
	overtook         bool // its first element was taken out of turn
}

func combineLatest[R any](stage meta.Stage, hasFn bool, options []Option, setup func(*combiner) (row func() R)) millrace.Publisher[R] {
	s, err := rule.Configure(fault.Check(stage.Name).Given("fn", hasFn), innerPrefetch, options, "Prefetch")
	if err != nil {
		return Error[R](err)
	}
	return loop.NewMachine(withPrefetch(stage, min(s.Prefetch, math.MaxInt-1)+1), func(m *loop.Machine[R]) func() {
		c := &combiner{loop: &m.Loop, prefetch: s.Prefetch}
		row := setup(c)
		m.OnClose = func(error) {
			for _, input := range c.inputs {
				input.discard()
			}
		}
		return func() {
			for m.Wanted() && c.advance() {
				if c.lacking > 0 {
					continue
				}
				result := row()
				for _, input := range c.inputs {
					*input.used = true
				}
				m.Emit(result)
			}
			if c.finished() && m.Live() {
				m.Close(nil)
			}
		}
	})
}

func (c *combiner) open[T any](plan *stream.Plan[T]) *holder[T] {
	in, latest, sc := c.loop.Open(plan, c.prefetch), new(holder[T]), c.loop.Scope()
	c.inputs = append(c.inputs, latestInput{
		InletState: in.State(), atHand: hasAtHand(plan), full: &latest.full, used: &latest.used,
		advance: func() { latest.put(sc, in.Take()) },
		discard: func() { latest.discard(sc) },
	})
	index := len(c.inputs) - 1
	in.OnSignal = func() {
		for input := &c.inputs[index]; input.noted < in.Len(); input.noted++ {
			c.arrivals.Push(index)
		}
	}
	if c.lacking++; hasAtHand(plan) {
		c.awaited++
	}
	return latest
}

// advance takes one element, and reports whether there was one.
func (c *combiner) advance() bool {
	input := c.nextInput()
	if input == nil {
		return false
	}
	if !*input.full {
		c.lacking--
		if input.atHand {
			c.awaited--
		}
	}
	input.noted--
	input.advance()
	return true
}

func (c *combiner) nextInput() *latestInput {
	if c.awaited > 0 {
		i := slices.IndexFunc(c.inputs, func(input latestInput) bool { return input.Ready() && !*input.full })
		if i < 0 {
			return nil
		}
		c.inputs[i].overtook = true
		return &c.inputs[i]
	}
	for c.arrivals.Len() > 0 {
		input := &c.inputs[c.arrivals.Pop()]
		if !input.overtook {
			return input
		}
		input.overtook = false
	}
	return nil
}

func (c *combiner) finished() bool {
	all := true
	for _, input := range c.inputs {
		if input.Done() && !*input.full {
			return true
		}
		all = all && input.Done()
	}
	return all
}

// hasAtHand reports whether plan answers a request without waiting. Streams start
// together, so another would overtake it by chance if nobody waited for that answer.
func hasAtHand[T any](plan *stream.Plan[T]) bool {
	return plan.Is(meta.Inline) && !plan.Is(meta.Blocking)
}

// WithLatestFrom sends fn of each element of src and the latest of other.
func WithLatestFrom[T, U, R any](src millrace.Publisher[T], other millrace.Publisher[U], fn func(T, U) R) millrace.Publisher[R] {
	if fn == nil {
		return missing[R]("WithLatestFrom", "fn")
	}
	plan, otherPlan := stream.PlanOf(src), stream.PlanOf(other)
	otherFirst := hasAtHand(otherPlan)
	return loop.NewMachine(triggered("WithLatestFrom", plan, otherPlan, passOnLimit+2), func(m *loop.Machine[R]) func() {
		updates, in := openLatest(&m.Loop, otherPlan), m.Open(plan, 0)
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
					m.Scope().Drop(in.Take())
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
