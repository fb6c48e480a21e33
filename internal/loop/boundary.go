package loop

import (
	"math"

	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/pool"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/stream"
)

// PublishOn returns the Plan that sends the signals of src from target, through
// a queue of prefetch elements. As in Reactor, a bare function is called there too.
func PublishOn[T any](src *stream.Plan[T], target *pool.Target, prefetch int) *stream.Plan[T] {
	if src.Is(meta.Function) {
		return stream.SubscribeOn(src, target).WithFacts(src.Facts().FunctionOn(target))
	}
	stage, facts := describePublishOn(src, target, prefetch)
	return stream.Wire(stage, func(sc *scope.Scope, down stream.Receiver[T]) stream.Subscription {
		return attachQueued(sc, src, down, sc.Resolve(target), prefetch)
	}).WithFacts(facts)
}

func describePublishOn(src meta.Node, target *pool.Target, prefetch int) (meta.Stage, meta.Facts) {
	stage := meta.Stage{Name: "PublishOn", Upstream: src, Scheduler: target, Buffer: prefetch, Traits: meta.Pinned}
	facts := stage.Derive(meta.Single | meta.Detached | meta.Tied | meta.Streams)
	facts.Scheduler = target
	if target.Anywhere {
		facts.Traits |= meta.Patient
	}
	return stage, facts
}

// BufferAsync returns the Plan that takes all that src has at once, and sends it from a
// goroutine. The caller must bound what src sends.
func BufferAsync[T any](src *stream.Plan[T]) *stream.Plan[T] {
	return PublishOn(src, pool.Goroutines, math.MaxInt)
}

// Following returns merged, a stream that main is part of, on the scheduler of a
// PublishOn in main, if there is one.
func Following[T any](main meta.Node, merged *stream.Plan[T]) *stream.Plan[T] {
	pinned := main.Facts()
	if !pinned.Is(meta.Pinned) {
		return merged
	}
	facts := merged.Facts()
	facts.Scheduler, facts.Traits = pinned.Scheduler, facts.Traits&^meta.Patient|meta.Pinned
	return stream.Wire(meta.Adapter.On(merged), func(sc *scope.Scope, down stream.Receiver[T]) stream.Subscription {
		return AttachOn(sc.Resolve(pinned.Scheduler), sc, merged, down)
	}).WithFacts(facts)
}

// Resuming is [Following] for a stage that sends what main gave it within a later Request. If
// that comes from a second SubscribeOn, it returns to the one in main.
func Resuming[T any](main meta.Node, stage *stream.Plan[T]) *stream.Plan[T] {
	facts := main.Facts()
	if facts.Scheduler == nil || facts.Is(meta.Pinned) {
		return Following(main, stage)
	}
	return stream.Wire(meta.Adapter.On(stage), func(sc *scope.Scope, down stream.Receiver[T]) stream.Subscription {
		return AttachOn(sc.SchedulerBelow(facts), sc, stage, down)
	}).WithFacts(stage.Facts())
}

// OnScheduler returns src with its signals moved to the scheduler of a SubscribeOn
// below it, if there is one. It is for sources that other goroutines drive.
func OnScheduler[T any](src *stream.Plan[T]) *stream.Plan[T] {
	return stream.Wire(*meta.StageOf(src), func(sc *scope.Scope, down stream.Receiver[T]) stream.Subscription {
		return AttachOn(sc.Scheduler(), sc, src, down)
	}).WithFacts(src.Facts())
}

// AttachOn attaches src so that it signals on scheduler, with no read-ahead.
func AttachOn[T any](scheduler *pool.Target, sc *scope.Scope, src *stream.Plan[T], down stream.Receiver[T]) stream.Subscription {
	if scheduler == nil {
		return src.Attach(sc, down)
	}
	b, m, in := newBoundary(sc, down, scheduler)
	in.scope = m.inner.Child(scope.Stoppable)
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

// A boundary is the Subscription of a Machine that runs on its scheduler whoever calls.
type boundary struct {
	out   *outletState
	begin func() // starts the upstream in place; nil if the first Step does
}

func newBoundary[T any](sc *scope.Scope, down stream.Receiver[T], scheduler *pool.Target) (*boundary, *Machine[T], *Inlet[T]) {
	m := AttachMachine(sc, down, nil, scheduler)
	in := NewInlet[T](&m.Loop)
	in.DelayError = true
	m.Step = func() {
		if in.Forward(&m.Outlet); in.Done() && m.Live() {
			m.Close(in.Err())
		}
	}
	return &boundary{out: &m.outletState}, m, in
}

// attachQueued is PublishOn. Its upstream starts on the subscriber's goroutine,
// but is never refilled from the scheduler: a source that blocked there would hold
// back its own elements.
func attachQueued[T any](sc *scope.Scope, src *stream.Plan[T], down stream.Receiver[T], scheduler *pool.Target, prefetch int) stream.Subscription {
	b, m, in := newBoundary(sc, down, scheduler)
	if receiver := in.receiver(false, true); src.Is(meta.Detached) {
		b.prefetch(&in.inletState, src.Attach(&m.scope, receiver), nil, src.Facts(), prefetch)
	} else {
		hop := stream.AttachHop(&m.scope, src, receiver, nil)
		b.prefetch(&in.inletState, hop, hop, src.Facts(), prefetch)
	}
	return b
}

// prefetch has the first Request ask up for n elements, through hop unless that is nil.
func (b *boundary) prefetch(in *inletState, up stream.Subscription, hop *stream.Hop, facts meta.Facts, n int) {
	first := int64(n)
	in.prefetch, in.expected, in.detached, in.traits = first, first, true, facts.Traits
	in.up, in.loop.source = up, up
	b.begin = func() {
		if hop == nil {
			up.Request(first)
		} else {
			hop.StartInPlace(first)
		}
	}
}

func (b *boundary) Request(n int64) {
	out := b.out
	out.demand.Add(n)
	if b.begin != nil && !out.begun.Load() && !out.begun.Swap(true) {
		b.begin()
	} else if out.signal.raise() {
		out.loop.postRemote(&out.signal.event)
	}
}

// isUnderWay reports whether up is a boundary whose requests now only schedule work.
func isUnderWay(up stream.Subscription) bool {
	b, ok := up.(*boundary)
	return ok && (b.begin == nil || b.out.begun.Load())
}

func (b *boundary) Cancel() { b.out.Subscription().Cancel() }
