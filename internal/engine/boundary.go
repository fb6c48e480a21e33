package engine

import (
	"cmp"

	"github.com/millrace-go/millrace/internal/pool"
)

// PublishOn returns the Plan that sends the signals of src from target, through
// a queue of prefetch elements.
func PublishOn[T any](src *Plan[T], target *pool.Target, prefetch int) *Plan[T] {
	if _, isFunc := src.op.(*funcPlan[T]); isFunc {
		p := SubscribeOn(src, target)
		p.known.traits |= pinned
		return p
	}
	stage := Stage{Name: "PublishOn", Upstream: src, Scheduler: target, Buffer: prefetch, Traits: pinned}
	p := newCustom(stage, Single|Detached, func(scope *Scope, down Sink[T]) Subscription {
		if src.Is(Single) {
			return attachSingleHop(scope, src, down, scope.resolve(target))
		}
		b := newBoundary(scope, down, scope.resolve(target))
		b.open(src, prefetch)
		return b
	})
	p.known.home = target
	return p
}

// Rehome returns src with its signals moved to the scheduler of a SubscribeOn
// below it, if there is one. It is for sources that other goroutines drive.
func Rehome[T any](src *Plan[T]) *Plan[T] {
	p := Wire(src.Stage(), func(scope *Scope, down Sink[T]) Subscription {
		return attachAt(scope.home, scope, src, down)
	})
	p.known = src.known
	p.known.traits &^= computed
	return p
}

// attachAt attaches src so that it signals on home, with no read-ahead.
func attachAt[T any](home *pool.Target, scope *Scope, src *Plan[T], down Sink[T]) Subscription {
	if home == nil {
		return src.Attach(scope, down)
	}
	b := newBoundary(scope, down, home)
	b.in.scope = b.inner.child(true)
	b.in.scope.segment = &b.above
	b.in.connect(src, b.in.scope, true)
	b.source = b.in.up
	b.in.begin(0)
	b.Step = func() {
		b.forward()
		b.in.Follow(b.Room())
	}
	return b
}

// A boundary is a Machine that runs on its home whoever calls.
type boundary[T any] struct {
	*Machine[T]
	in    *Inlet[T]
	above segment
	begin func() // starts the upstream in place; nil if the first Step does
}

func newBoundary[T any](scope *Scope, down Sink[T], home *pool.Target) *boundary[T] {
	b := &boundary[T]{Machine: newMachine(scope, down, nil, home)}
	b.above.run = scope.segment.run
	b.in = NewInlet[T](&b.Core)
	b.in.DelayError = true
	scope.feedFrom(home)
	return b
}

// open connects the upstream of a PublishOn. It starts on the subscriber's
// goroutine, but is never refilled from the home: a source that blocked there
// would hold back its own elements.
func (b *boundary[T]) open(src *Plan[T], prefetch int) {
	b.Step = b.forward
	b.scope.segment = &b.above
	if _, isList := listOf(src, &b.scope); isList {
		b.in.connect(src, &b.scope, true)
		b.in.begin(prefetch)
		return
	}
	in, first := b.in, int64(prefetch)
	sink := in.sink(false, true)
	in.prefetch, in.expected, in.detached = int64(prefetch), first, true
	if src.Is(Detached) {
		in.up = in.attach(src, &b.scope, sink)
		b.source = in.up
		b.begin = func() { b.source.Request(first) }
		return
	}
	h := attachHop(&b.scope, src, sink, cmp.Or(b.scope.home, ownGoroutine))
	in.up, b.source = h, h
	b.begin = func() { h.startInPlace(first) }
}

func (b *boundary[T]) forward() {
	b.in.Forward(&b.Outlet)
	if b.in.Done() && b.Live() {
		b.Close(b.in.Err())
	}
}

func (b *boundary[T]) Request(n int64) {
	b.demand.add(n)
	if b.begin != nil && !b.begun.Load() && !b.begun.Swap(true) {
		b.begin()
	} else if b.signal.raise() {
		b.postFromAfar(&b.signal.event)
	}
}

// startInPlace makes the first request on the caller's goroutine, and no more.
func (h *hop) startInPlace(n int64) {
	if h.overlap || !h.pump.add(0) {
		h.up.Request(n)
		return
	}
	h.up.Request(n)
	if !h.pump.rest() && !h.pump.isShut() {
		h.dispatch()
	}
}
