package operators

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/loop"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/rule"
	"github.com/millrace-go/millrace/internal/stream"
	"github.com/millrace-go/millrace/resilience"
)

// Hedge subscribes to src again beside attempts that policy finds slow, and goes on with
// the first to send an element or to complete.
func Hedge[T any](src millrace.Publisher[T], policy resilience.Hedge) millrace.Publisher[T] {
	plan := stream.PlanOf(src)
	return loop.NewMachine(meta.Stage{Name: "Hedge", Upstream: plan, Overlaps: true, Buffer: passOnLimit}, func(m *loop.Machine[T]) func() {
		h := &hedger[T]{m: m, src: plan, timer: m.NewTimer()}
		first := m.Open(plan, 0)
		m.OnStart = func() {
			if err := h.race.Reset(policy); err != nil {
				m.Close(err)
				return
			}
			h.start(first)
		}
		return h.step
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
}

func (h *hedger[T]) step() {
	if h.winner != nil {
		passOnToEnd(h.m, h.winner)
	} else if h.timer.Due() {
		h.timer.Stop()
		if h.m.Live() && h.race.Slow() {
			// If it blocked in place, no further attempt could start.
			h.start(h.m.Open(stream.Offload(h.src, h.m.Scope()), 0))
		}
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
		h.attempts, h.failures = nil, nil
	case in.Done():
		in.OnSignal, h.failures = nil, append(h.failures, in.Err())
		if err := h.race.Failed(in.Err()); err != nil {
			h.m.Close(err)
		}
	}
}
