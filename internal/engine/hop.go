package engine

import (
	"cmp"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/pool"
)

// SubscribeOn returns the Plan that starts src, and makes every request to it, on target.
func SubscribeOn[T any](src *Plan[T], target *pool.Target) *Plan[T] {
	p := &hopPlan[T]{src: src, target: target}
	p.plan.op, p.plan.known = p, src.known.below(Single)
	p.plan.known.home = cmp.Or(src.known.home, target)
	p.plan.known.traits |= Detached
	return &p.plan
}

type hopPlan[T any] struct {
	plan   Plan[T]
	src    *Plan[T]
	target *pool.Target
	call   callable[T] // src, if that is only a call
}

func (p *hopPlan[T]) describe() Stage {
	return Stage{Name: "SubscribeOn", Upstream: p.src, Scheduler: p.target}
}

func (p *hopPlan[T]) attach(scope *Scope, down Sink[T]) Subscription {
	h := attachHop(scope, p.src, down, scope.resolve(p.target))
	scope.feedFrom(h.scope.runsOn())
	return h
}

// A hop carries requests to a scheduler. Elements and Cancel go straight past.
//
// One task forwards all the demand that comes while it runs, except where it
// might be waiting in a source while a queue below that has elements to give.
// Then later requests overtake it, each as a task of its own.
type hop struct {
	task    pool.Task
	pump    pump
	target  *pool.Target
	down    Ender
	overlap bool
	stopper
	scope   Scope
	segment segment
}

func attachHop[T any](scope *Scope, src *Plan[T], down Sink[T], target *pool.Target) *hop {
	h := &hop{target: target, down: down.Ender, overlap: src.Is(Blocking) && !src.Is(Inline)}
	h.task.Job, h.segment.run = h, scope.segment.run
	h.scope.extend(scope, false)
	h.scope.segment, h.scope.home = &h.segment, target
	if target == ownGoroutine {
		h.scope.home = nil
	}
	h.up = src.Attach(&h.scope, Sink[T]{down.Next, h})
	return h
}

func (h *hop) Request(n int64) {
	if h.pump.add(n) {
		h.dispatch()
	}
}

func (h *hop) dispatch() {
	if err := h.scope.submit(h.target, &h.task); err != nil {
		h.Reject(err)
	}
}

func (h *hop) Run() {
	pool.GrowStack()
	if !h.overlap {
		returned := false
		defer func() {
			if !returned { // a Goexit passed through, and the stream may have recovered
				h.handOn()
			}
		}()
		h.pump.forward(h.up)
		returned = true
		return
	}
	n := h.pump.take()
	for n != millrace.Unbounded && !h.pump.rest() {
		n = Plus(n, h.pump.take())
	}
	h.up.Request(n)
}

// handOn ends the forwarder's turn, and leaves any further demand to a task.
func (h *hop) handOn() {
	if !h.pump.rest() && !h.pump.isShut() {
		h.dispatch()
	}
}

func (h *hop) Reject(err error) { h.stop(&h.scope, err) }

func (h *hop) Cancel() {
	h.target.Withdraw(&h.task)
	h.up.Cancel()
}

func (h *hop) End(outcome error) {
	h.pump.shut()
	h.down.End(h.settle(&h.scope, outcome))
}
