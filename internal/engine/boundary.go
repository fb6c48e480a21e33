package engine

import (
	"cmp"

	"github.com/millrace-go/millrace/internal/pool"
)

// PublishOn returns the Plan that sends the signals of src from target, through
// a queue of prefetch elements.
func PublishOn[T any](src *Plan[T], target *pool.Target, prefetch int) *Plan[T] {
	if isFunction(unmarked(src).(*Plan[T]).op) { //nolint:errcheck // marks keep the type
		p := SubscribeOn(src, target)
		p.known.traits |= pinned
		return p
	}
	stage := Stage{Name: "PublishOn", Upstream: src, Scheduler: target, Buffer: prefetch, Traits: pinned}
	if src.Is(Single) {
		stage.Buffer = 1
	} else if prefetch >= 4*seqWindow {
		stage.Traits |= prefetched
	}
	p := newCustom(stage, Single|Detached, func(scope *Scope, down Sink[T]) Subscription {
		if src.Is(Single) {
			return attachSingleHop(scope, src, down, scope.resolve(target))
		}
		return attachQueued(scope, src, down, scope.resolve(target), prefetch)
	})
	p.known.home = target
	return p
}

// Rehome returns src with its signals moved to the scheduler of a SubscribeOn
// below it, if there is one. It is for sources that other goroutines drive.
func Rehome[T any](src *Plan[T]) *Plan[T] {
	return Wire(src.Stage(), func(scope *Scope, down Sink[T]) Subscription {
		return attachAt(scope.home, scope, src, down)
	}).like(src)
}

// attachAt attaches src so that it signals on home, with no read-ahead.
func attachAt[T any](home *pool.Target, scope *Scope, src *Plan[T], down Sink[T]) Subscription {
	if home == nil {
		return src.Attach(scope, down)
	}
	b, m, in := newBoundary(scope, down, home)
	in.scope = m.inner.child(true)
	in.scope.segment = &b.above
	in.connect(src, in.scope, true)
	m.source = in.up
	in.begin(0)
	forward := m.Step
	m.Step = func() {
		forward()
		in.Follow(m.Room())
	}
	return b
}

// A boundary is the Subscription of a Machine that runs on its home whoever calls.
type boundary struct {
	out   *tap
	above segment
	begin func() // starts the upstream in place; nil if the first Step does
}

func newBoundary[T any](scope *Scope, down Sink[T], home *pool.Target) (*boundary, *Machine[T], *Inlet[T]) {
	m := newMachine(scope, down, nil, home)
	in := NewInlet[T](&m.Core)
	in.DelayError = true
	m.Step = func() {
		if in.Forward(&m.Outlet); in.Done() && m.Live() {
			m.Close(in.Err())
		}
	}
	scope.feedFrom(home)
	return &boundary{out: &m.tap, above: segment{run: scope.segment.run}}, m, in
}

// attachQueued is PublishOn. Its upstream starts on the subscriber's goroutine,
// but is never refilled from the home: a source that blocked there would hold
// back its own elements.
func attachQueued[T any](scope *Scope, src *Plan[T], down Sink[T], home *pool.Target, prefetch int) Subscription {
	b, m, in := newBoundary(scope, down, home)
	m.scope.segment = &b.above
	if _, isList := listOf(src, &m.scope); isList {
		in.connect(src, &m.scope, true)
		in.begin(prefetch)
		return b
	}
	sink, first := in.sink(false, true), int64(prefetch)
	in.prefetch, in.expected, in.detached = first, first, true
	if src.Is(Detached) {
		m.source = in.attach(src, &m.scope, sink)
		b.begin = func() { m.source.Request(first) }
	} else {
		h := attachHop(&m.scope, src, sink, cmp.Or(scope.home, ownGoroutine))
		m.source, b.begin = h, func() { h.startInPlace(first) }
	}
	in.up = m.source
	return b
}

func (b *boundary) Request(n int64) {
	out := b.out
	out.demand.add(n)
	if b.begin != nil && !out.begun.Load() && !out.begun.Swap(true) {
		b.begin()
	} else if out.signal.raise() {
		out.core.postFromAfar(&out.signal.event)
	}
}

// isUnderWay reports whether up is a boundary whose requests now only schedule work.
func isUnderWay(up Subscription) bool {
	b, ok := up.(*boundary)
	return ok && (b.begin == nil || b.out.begun.Load())
}

func (b *boundary) Cancel() { b.out.Line().Cancel() }

// startInPlace makes the first request on the caller's goroutine, and no more.
func (h *hop) startInPlace(n int64) {
	if h.overlap || !h.pump.add(0) {
		h.up.Request(n)
		return
	}
	defer h.handOn()
	h.up.Request(n)
}
