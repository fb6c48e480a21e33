package operators

import (
	"slices"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/loop"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/permit"
	"github.com/millrace-go/millrace/internal/rule"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/stream"
	"github.com/millrace-go/millrace/resilience"
)

// Hedge subscribes to src again beside attempts that policy finds slow, and goes on with
// the first to send an element or to complete.
func Hedge[T any](src millrace.Publisher[T], policy resilience.Hedge) millrace.Publisher[T] {
	plan := stream.PlanOf(src)
	stage := meta.Stage{Name: "Hedge", Upstream: plan, Overlaps: true, Buffer: passOnLimit, Keeps: meta.Streams}
	return stream.Wire(stage, func(sc *scope.Scope, down stream.Receiver[T]) stream.Subscription {
		h := &hedger[T]{src: plan}
		if plan.Facts().MayLose() { // around the Machine, which itself discards what a loser sends
			h.losses = new(scope.Losses)
			sc = h.losses.Track(sc)
		}
		m := loop.AttachMachine(sc, down, plan, sc.SchedulerBelow(plan.Facts()))
		h.m, h.timer, m.Step = m, m.NewTimer(), h.step
		first := m.Open(plan, 0)
		m.OnStart = func() {
			if err := h.race.Reset(policy); err != nil {
				m.Close(err)
				return
			}
			h.start(first)
		}
		return m.Subscription()
	})
}

// A hedger is one subscription of a Hedge.
type hedger[T any] struct {
	m     *loop.Machine[T]
	src   *stream.Plan[T]
	race  resilience.Race
	timer *loop.Timer

	attempts []*loop.Inlet[T]
	winner   *loop.Inlet[T]
	failures []error

	losses *scope.Losses
	losers []*loop.Inlet[T] // until what they took has been counted
}

func (h *hedger[T]) step() {
	if h.winner != nil {
		h.follow()
	} else if h.timer.Due() {
		h.timer.Stop()
		if h.m.Live() && h.race.Slow() {
			permit.WatchOf(h.m.Scope()).Hedge()
			// If it blocked in place, no further attempt could start.
			h.start(h.m.Open(stream.Offload(h.src, h.m.Scope()), 0))
		}
	}
}

// follow passes the winner on, unless the losers took elements that it cannot get.
func (h *hedger[T]) follow() {
	if len(h.losers) > 0 && !slices.ContainsFunc(h.losers, func(in *loop.Inlet[T]) bool { return !in.Done() }) {
		h.losers = nil
		if veto := h.losses.VetoHedge(); veto != nil {
			h.m.Close(veto)
			return
		}
	}
	if len(h.losers) > 0 && h.m.Scope().Has(scope.Unsettled) && h.winner.Err() == nil {
		passOn(h.winner, &h.m.Outlet) // completion waits for the count
	} else {
		passOnToEnd(h.m, h.winner)
	}
}

func (h *hedger[T]) start(in *loop.Inlet[T]) {
	h.timer.Start(h.race.Delay())
	h.attempts = append(h.attempts, in)
	in.DelayError, in.OnSignal = true, func() { h.judge(in) }
	in.Request(1)
	h.judge(in)
	h.m.Again()
}

func (h *hedger[T]) judge(in *loop.Inlet[T]) {
	switch {
	case h.winner != nil:
	case in.Ready() || in.Done() && in.Err() == nil:
		h.winner = in
		h.timer.Stop()
		cancelLosers(h.attempts, in)
		for _, failure := range h.failures {
			rule.ReportPanic(h.m.Scope(), failure)
		}
		if h.losses != nil {
			h.losers = slices.DeleteFunc(h.attempts, func(other *loop.Inlet[T]) bool { return other == in })
		}
		h.attempts, h.failures = nil, nil
	case in.Done():
		in.OnSignal, h.failures = nil, append(h.failures, in.Err())
		if err := h.race.Failed(in.Err()); err != nil {
			h.m.Close(err)
		}
	}
}
