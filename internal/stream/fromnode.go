package stream

import (
	"sync/atomic"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/pool"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/single"
)

// FromNode returns the Plan that runs a Mono.
//
//go:noinline
func FromNode[T any](node *single.Node[T]) *Plan[T] {
	if adapter, ok := node.Operator().(planHolder); ok {
		plan, _ := adapter.heldPlan().(*Plan[T])
		return plan
	}
	p := &nodePlan[T]{node: node}
	return p.plan.Init(p, node.Facts())
}

// NodeOf returns the Mono that p runs, or nil if it is no such Plan.
func NodeOf[T any](p *Plan[T]) *single.Node[T] {
	if adapter, ok := p.op.(*nodePlan[T]); ok {
		return adapter.node
	}
	return nil
}

// Just returns the Plan of one value.
func Just[T any](value T) *Plan[T] { return FromNode(single.Just(value)) }

// Empty returns the Plan of a stream that completes at once.
func Empty[T any]() *Plan[T] { return FromNode(single.Ended[T](nil)) }

// RunOn calls then on target, or elsewhere with the reason why it could not.
func RunOn(sc *scope.Scope, target *pool.Target, then func(error)) {
	hop := FromNode(single.SubscribeOn(single.Ended[struct{}](nil), target))
	hop.Attach(sc, To(func(struct{}) bool { return true }, scope.EnderFunc(then))).Request(millrace.Unbounded)
}

type nodePlan[T any] struct {
	plan Plan[T]
	node *single.Node[T]
}

func (p *nodePlan[T]) Describe(s *meta.Stage) { meta.Adapter.Describe(s, p.node) }

func (p *nodePlan[T]) Attach(sc *scope.Scope, down Receiver[T]) Subscription {
	r := &nodeRun[T]{node: p.node, next: down.Next}
	r.control.scope.Extend(sc, scope.Quiet)
	r.control.down, r.control.typed = down.Ender, r
	return &r.control
}

// A nodeRun is one subscription to a Mono. The Mono starts at the first Request or at
// Cancel, and makes no value before one has been requested.
type nodeRun[T any] struct {
	control nodeControl
	node    *single.Node[T]
	next    func(T) bool
	value   T
}

type nodeControl struct {
	scope   scope.Scope
	down    scope.Ender
	typed   nodeStarter
	err     error
	started atomic.Bool
	wanted  atomic.Bool
	demand  atomic.Pointer[scope.Demand]
}

type nodeStarter interface {
	start(sc *scope.Scope) single.Step
	send()
}

func (r *nodeRun[T]) start(sc *scope.Scope) single.Step { return r.node.Start(sc, r) }

func (r *nodeRun[T]) Resume(v T, err error) single.Step {
	r.value, r.control.err = v, err
	return &r.control
}

func (r *nodeRun[T]) send() {
	var v T
	v, r.value = r.value, v
	r.next(v)
}

func (c *nodeControl) Request(n int64) {
	if n > 0 {
		c.wanted.Store(true)
	}
	if !c.started.Swap(true) {
		single.Drive(c.typed.start(c.firstScope()), single.Worker{})
	} else if demand := c.demand.Load(); demand != nil && n > 0 {
		demand.Open()
	}
}

func (c *nodeControl) firstScope() *scope.Scope {
	if !c.wanted.Load() {
		demand := new(scope.Demand)
		c.demand.Store(demand)
		if !c.wanted.Load() {
			return c.scope.WithDemand(demand)
		}
	}
	return &c.scope
}

func (c *nodeControl) Cancel() {
	c.scope.Stop(nil)
	if !c.started.Swap(true) {
		single.Drive(c.typed.start(&c.scope), single.Worker{})
	}
}

// Run sends the result.
func (c *nodeControl) Run(single.Worker) single.Step {
	if c.err == nil {
		c.typed.send()
	}
	return c.Fail(c.scope.AsCancelled(single.Outcome(c.err)))
}

// Fail ends the stream, unless a Goexit has come out of that very call.
func (c *nodeControl) Fail(outcome error) single.Step {
	if down := c.down; down != nil {
		c.down = nil
		down.End(outcome)
	}
	return nil
}
