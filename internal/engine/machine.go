package engine

import (
	"github.com/millrace-go/millrace/internal/pool"
)

// A Machine is a Core with one Outlet. It closes when the downstream cancels,
// and closing it ends the downstream.
type Machine[T any] struct {
	Core
	Outlet[T]
}

// NewMachine returns a Plan whose every subscription is a Machine. Setup is
// part of attaching: it opens inlets and returns the step function, but it must
// not run callbacks or start timers.
func NewMachine[T any](stage Stage, setup func(m *Machine[T]) (step func())) *Plan[T] {
	var above facts
	if stage.Upstream != nil {
		above = stage.Upstream.facts()
	}
	return Wire(stage, func(scope *Scope, down Sink[T]) Subscription {
		m := newMachine(scope, down, stage.Upstream, above.homeIn(scope))
		m.Step = setup(m)
		return m.Line()
	})
}

func newMachine[T any](scope *Scope, down Sink[T], main Node, home *pool.Target) *Machine[T] {
	m := new(Machine[T])
	m.Core.init(scope, main, home)
	m.Outlet.init(&m.Core, down)
	m.result, m.exit.stops, m.hops = &m.tap, &m.scope, home != scope.home
	return m
}
