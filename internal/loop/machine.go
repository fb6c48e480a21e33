package loop

import (
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/pool"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/stream"
)

// A Machine is a Loop with one Outlet. It closes when the downstream cancels,
// and closing it ends the downstream.
type Machine[T any] struct {
	Loop
	Outlet[T]
}

// NewMachine returns a Plan whose every subscription is a Machine. Setup is
// part of attaching: it opens inlets and returns the step function, but it must
// not run callbacks or start timers.
//
//go:noinline
func NewMachine[T any](stage meta.Stage, setup func(m *Machine[T]) (step func())) *stream.Plan[T] {
	if stage.Concurrency == 0 {
		stage.Keeps |= meta.Streams
	}
	p := &machinePlan[T]{stage: stage, setup: setup}
	return p.plan.Init(p, p.stage.Derive(0))
}

type machinePlan[T any] struct {
	plan  stream.Plan[T]
	stage meta.Stage
	setup func(*Machine[T]) func()
}

func (p *machinePlan[T]) Describe(s *meta.Stage) { *s = p.stage }

func (p *machinePlan[T]) Attach(sc *scope.Scope, down stream.Receiver[T]) stream.Subscription {
	m := AttachMachine(sc, down, p.stage.Upstream, schedulerBelow(sc, p.stage.Upstream))
	m.Step = p.setup(m)
	return m.Subscription()
}

func schedulerBelow(sc *scope.Scope, main meta.Node) *pool.Target {
	if main == nil {
		return sc.Scheduler()
	}
	return sc.SchedulerBelow(main.Facts())
}

// AttachMachine returns the Machine of one subscription. Main and scheduler may be nil.
func AttachMachine[T any](sc *scope.Scope, down stream.Receiver[T], main meta.Node, scheduler *pool.Target) *Machine[T] {
	m := new(Machine[T])
	m.next = down.Next
	initMachine(&m.Loop, &m.outletState, sc, down.Ender, main, scheduler)
	return m
}

func initMachine(lp *Loop, out *outletState, sc *scope.Scope, down scope.Ender, main meta.Node, scheduler *pool.Target) {
	lp.init(sc, main, scheduler)
	out.init(lp, down)
	lp.result, out.exit.stops, out.hops = out, &lp.scope, scheduler != sc.Scheduler()
}
