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

func (p *machinePlan[T]) Describe() meta.Stage { return p.stage }

func (p *machinePlan[T]) Attach(sc *scope.Scope, down stream.Receiver[T]) stream.Subscription {
	var above meta.Facts
	if p.stage.Upstream != nil {
		above = p.stage.Upstream.Facts()
	}
	m := AttachMachine(sc, down, p.stage.Upstream, sc.SchedulerBelow(above))
	m.Step = p.setup(m)
	return m.Subscription()
}

// AttachMachine returns the Machine of one subscription. Main and scheduler may be nil.
func AttachMachine[T any](sc *scope.Scope, down stream.Receiver[T], main meta.Node, scheduler *pool.Target) *Machine[T] {
	m := new(Machine[T])
	m.Loop.init(sc, main, scheduler)
	m.Outlet.init(&m.Loop, down)
	m.result, m.exit.stops, m.hops = &m.outletState, &m.scope, scheduler != sc.Scheduler()
	return m
}
