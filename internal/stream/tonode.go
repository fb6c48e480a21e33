package stream

import (
	"cmp"
	"sync/atomic"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/single"
)

// ToNode returns the Mono that runs a Plan of at most one element. Its value waits for the end.
func ToNode[T any](plan *Plan[T]) *single.Node[T] {
	if node := NodeOf(plan); node != nil {
		return node
	}
	n := &planNode[T]{plan: plan}
	return n.node.Init(n, plan.facts)
}

// planHolder spares FromNode the naming of planNode, which would compile it for every type.
type planHolder interface{ heldPlan() meta.Node }

type planNode[T any] struct {
	single.Detailed
	node single.Node[T]
	plan *Plan[T]
}

func (n *planNode[T]) heldPlan() meta.Node { return n.plan }
func (n *planNode[T]) Stage() meta.Stage   { return meta.Adapter.On(n.plan) }

func (n *planNode[T]) Begin(sc *scope.Scope, k single.Cont[T]) single.Step {
	r := &planRun[T]{plan: n.plan, k: k}
	r.control.scope, r.control.typed = sc, r
	return &r.control
}

type planRun[T any] struct {
	control planControl
	plan    *Plan[T]
	k       single.Cont[T]
	value   T
	found   bool
}

type planStarter interface {
	attach(sc *scope.Scope) Subscription
	resume(outcome error) single.Step
}

func (r *planRun[T]) attach(sc *scope.Scope) Subscription {
	return r.plan.Attach(sc, To(func(v T) bool {
		r.value, r.found = v, true
		return true
	}, &r.control))
}

func (r *planRun[T]) resume(outcome error) single.Step {
	var v, none T
	v, r.value = r.value, none
	switch found := r.found; {
	case found && outcome == nil:
		return r.k.Resume(v, nil)
	case found:
		r.found = false
		r.control.scope.Discard(v)
	}
	return r.k.Resume(none, cmp.Or(outcome, single.NoValue))
}

// planControl is the step that subscribes. A stream that ends while it is being started
// leaves the next step to the starter, so that a Mono which is retried does not nest.
type planControl struct {
	scope *scope.Scope
	typed planStarter
	stopper
	listener scope.Listener
	outcome  error
	timeouts uint32
	phase    atomic.Uint32
}

const (
	starting = iota
	running
	ended
)

func (c *planControl) Run(single.Worker) single.Step {
	sc := c.scope
	c.up, c.timeouts, c.listener.Owner = c.typed.attach(sc.WithDemand(nil)), sc.Timeouts(), c
	switch {
	case !sc.Listen(&c.listener):
		c.up.Cancel()
	case sc.AwaitedDemand() == nil:
		c.up.Request(millrace.Unbounded)
	default:
		defer func() { sc.OnDemand(c.request) }()
		c.up.Request(0)
	}
	return c.Fail(nil)
}

// request is made from the scheduler that the chain promises.
func (c *planControl) request() {
	scheduler := c.scope.DemandScheduler()
	if scheduler == nil {
		c.up.Request(millrace.Unbounded)
		return
	}
	RunOn(c.scope, scheduler, func(rejection error) {
		if rejection == nil {
			c.up.Request(millrace.Unbounded)
		} else {
			c.stop(c.scope, rejection)
		}
	})
}

// Fail is also reached by a Goexit, which the stream has been told of.
func (c *planControl) Fail(error) single.Step {
	if c.phase.Swap(running) == ended {
		return (*planEnd)(c)
	}
	return nil
}

func (c *planControl) Interrupt() { c.up.Cancel() }

func (c *planControl) End(outcome error) {
	c.outcome = c.settle(c.scope, outcome)
	if c.timeouts != c.scope.Timeouts() || !c.phase.CompareAndSwap(starting, ended) {
		single.Drive((*planEnd)(c), single.Worker{})
	}
}

type planEnd planControl

func (e *planEnd) Run(single.Worker) single.Step {
	e.listener.Remove()
	if e.outcome != nil && !scope.IsFailure(e.outcome) {
		e.outcome = cmp.Or(e.scope.Interruption(), e.outcome)
	}
	return e.typed.resume(e.outcome)
}

func (e *planEnd) Fail(error) single.Step { return e }
