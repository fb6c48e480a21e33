package engine

import "cmp"

// Hosted returns the Plan of a stream that a Core elsewhere drives, with its
// signals moved to where the chain promises them. Failing such a promise, an
// isolated one gets a goroutine, so that its callbacks cannot hold up that Core.
// The first Request reaches the host in place, so it misses nothing that follows.
func Hosted[T any](stage Stage, isolated bool, wire func(scope *Scope, down Sink[T]) Subscription) *Plan[T] {
	p := &hostedPlan[T]{custom[T]{stage: stage, wire: wire}, isolated}
	p.plan.op, p.plan.known = p, stage.derive(0)
	return &p.plan
}

// A hostedPlan is no closure, because every group and window has one.
type hostedPlan[T any] struct {
	custom[T]
	isolated bool
}

func (p *hostedPlan[T]) attach(scope *Scope, down Sink[T]) Subscription {
	home := p.plan.known.homeIn(scope)
	if p.isolated {
		home = cmp.Or(home, ownGoroutine)
	}
	if home == nil {
		return p.wire(scope, down)
	}
	h := new(hosted)
	h.Subscription = attachAt(home, scope, Wire(Stage{Name: p.stage.Name}, func(inner *Scope, down Sink[T]) Subscription {
		inner = inner.child(false)
		inner.parent = scope // the boundary's context ends with this stream, and a router outlives that
		h.host = p.wire(inner, down)
		return h.host
	}), down)
	return h
}

type hosted struct {
	Subscription
	host  Subscription
	begun once
}

func (h *hosted) Request(n int64) {
	if h.begun.claim() {
		h.host.Request(0)
	}
	h.Subscription.Request(n)
}

// Flattens reports whether the stage down, which has started, takes up each stream
// that it is sent at once, as FlatMap and ConcatMap do.
func Flattens(down Ender) bool {
	if port, ok := down.(*portEnding); ok {
		return port.prefetch == 0 && port.core.main != nil
	}
	return NeverWaits(down)
}

// NeverWaits reports whether the stage down only queues or subscribes to the streams that it is sent.
func NeverWaits(down Ender) bool {
	switch down.(type) {
	case *portEnding, *chainOuter:
		return true
	}
	return false
}
