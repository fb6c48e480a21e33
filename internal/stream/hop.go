package stream

import (
	"cmp"
	"sync/atomic"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/permit"
	"github.com/millrace-go/millrace/internal/pool"
	"github.com/millrace-go/millrace/internal/scope"
)

// SubscribeOn returns the Plan that starts src, and makes every request to it, on target.
//
//go:noinline
func SubscribeOn[T any](src *Plan[T], target *pool.Target) *Plan[T] {
	p := &hopPlan[T]{src: src, target: target}
	return p.plan.Init(p, src.facts.SubscribedOn(target))
}

type hopPlan[T any] struct {
	plan   Plan[T]
	src    *Plan[T]
	target *pool.Target // nil in OffloadIfBlocking, which is no stage of its own
}

func (p *hopPlan[T]) Describe(s *meta.Stage) {
	describeHop(s, p.src, p.target)
}

//go:noinline
func describeHop(s *meta.Stage, src meta.Node, target *pool.Target) {
	if target == nil {
		src.Describe(s)
	} else {
		s.Name, s.Upstream, s.Scheduler = "SubscribeOn", src, target
	}
}

func (p *hopPlan[T]) Attach(sc *scope.Scope, down Receiver[T]) Subscription {
	return AttachHop(sc, p.src, down, p.target)
}

// A Hop carries requests to a scheduler. Elements and Cancel go straight past.
//
// One task forwards all the demand that comes while it runs, except where it
// might be waiting in a source while a stage below that has elements to give or to drop.
// Then later requests overtake it, each as a task of its own.
type Hop struct {
	task       pool.Task
	forwarder  demandForwarder
	target     *pool.Target
	down       scope.Ender
	watch      *permit.Watch
	overlap    bool
	ran, ended atomic.Bool
	stopper
	scope scope.Scope
}

// AttachHop attaches src so that its requests are made on target. If that is nil, they
// are made on the scheduler of sc, or else on goroutines.
//
//go:noinline
func AttachHop[T any](sc *scope.Scope, src *Plan[T], down Receiver[T], target *pool.Target) *Hop {
	h := newHop(sc, src.facts, down.Ender, target)
	h.up = src.Attach(&h.scope, Receiver[T]{down.Next, h})
	return h
}

func newHop(sc *scope.Scope, src meta.Facts, down scope.Ender, target *pool.Target) *Hop {
	h := &Hop{down: down, overlap: src.Is(meta.Unpaced) || src.Is(meta.Blocking) && !src.Is(meta.Inline)}
	h.target = cmp.Or(sc.Resolve(target), sc.Scheduler(), pool.Goroutines)
	h.task.Job, h.watch = (*hopTask)(h), permit.WatchOf(sc.Values())
	h.scope.Extend(sc, scope.Plain)
	h.scope.SetScheduler(h.target)
	return h
}

// Request implements Subscription.
func (h *Hop) Request(n int64) {
	if h.forwarder.add(n) {
		h.dispatch()
	}
}

func (h *Hop) dispatch() {
	h.watch.Enqueue()
	if err := h.scope.Submit(h.target, &h.task); err != nil {
		h.reject(err)
	}
}

type hopTask Hop

func (t *hopTask) Reject(err error) { (*Hop)(t).reject(err) }

func (t *hopTask) Run() {
	h := (*Hop)(t)
	h.watch.Admit(&h.scope)
	if h.ran.Load() {
		pool.GrowStack()
	} else {
		h.ran.Store(true)
		pool.GrowStackToStart()
	}
	if !h.overlap {
		returned := false
		defer func() {
			if !returned { // a Goexit passed through, and the stream may have recovered
				h.handOn()
			}
		}()
		h.forwarder.forward(h.up)
		returned = true
		return
	}
	n := h.forwarder.take()
	for n != millrace.Unbounded && !h.forwarder.rest() {
		n = Plus(n, h.forwarder.take())
	}
	h.up.Request(n)
}

// handOn ends the forwarder's turn, and leaves any further demand to a task.
func (h *Hop) handOn() {
	if !h.forwarder.rest() && !h.ended.Load() {
		h.dispatch()
	}
}

func (h *Hop) reject(err error) { h.stop(&h.scope, err) }

// Cancel implements Subscription.
func (h *Hop) Cancel() {
	h.target.Withdraw(&h.task)
	h.up.Cancel()
}

// End implements scope.Ender.
func (h *Hop) End(outcome error) {
	h.ended.Store(true)
	h.forwarder.shut()
	h.down.End(h.settle(&h.scope, outcome))
}

// StartInPlace makes the first request on the caller's goroutine, and no more.
func (h *Hop) StartInPlace(n int64) {
	if h.overlap || !h.forwarder.add(0) {
		h.up.Request(n)
		return
	}
	defer h.handOn()
	h.up.Request(n)
}
