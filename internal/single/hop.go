package single

import (
	"cmp"
	"sync/atomic"

	"github.com/millrace-go/millrace/internal/permit"
	"github.com/millrace-go/millrace/internal/pool"
	"github.com/millrace-go/millrace/internal/scope"
)

// A hop is the step that moves a run to a scheduler. A task of that scheduler goes on in
// its own slot if nobody waits for one. A user's goroutine is never borrowed.
type hop struct {
	target *pool.Target // resolved
	sc     *scope.Scope
	next   Step
}

func (h *hop) to(target *pool.Target, sc *scope.Scope, next Step) Step {
	if target == pool.Goroutines {
		target = sc.Goroutines()
	}
	h.target, h.sc, h.next = target, sc, next
	return h
}

// onScheduler returns next, on target if that is not nil.
func onScheduler(target *pool.Target, sc *scope.Scope, next Step) Step {
	if target == nil {
		return next
	}
	return new(hop).to(target, sc, next)
}

func (h *hop) Run(w Worker) Step {
	t := h.target
	switch {
	case w.On == t && (t == pool.Goroutines || t.Pool.Continue()):
		return h.take()
	case t == pool.Goroutines:
		go h.runOnNewGoroutine()
		return nil
	case t.Offer((*hopTask)(h)):
		return nil
	}
	return &queuedHop{hop: h}
}

func (h *hop) runOnNewGoroutine() {
	pool.GrowStack()
	(*hopTask)(h).Run()
}

func (h *hop) Fail(err error) Step { return &failing{h.take(), err} }

func (h *hop) take() (next Step) {
	next, h.next = h.next, nil
	return next
}

// hopTask is a hop that had a slot from the start, so it need not leave a queue when its Scope ends.
type hopTask hop

func (t *hopTask) Run() {
	w := Worker{t.target}
	Drive((*hop)(t).take(), w)
}

func (t *hopTask) Reject(err error) { Drive((*hop)(t).Fail(err), Worker{}) }

// A queuedHop is a hop that may have to wait. Its task, a rejection and an
// interruption race to claim it.
type queuedHop struct {
	hop      *hop
	target   *pool.Target
	task     pool.Task
	listener scope.Listener
	watch    *permit.Watch
	claimed  atomic.Bool
}

func (q *queuedHop) Run(Worker) Step {
	sc := q.hop.sc
	q.target, q.task.Job, q.listener.Owner = q.hop.target, (*queuedTask)(q), q
	q.watch = permit.WatchOf(sc.Values())
	q.watch.Enqueue()
	if !sc.Listen(&q.listener) {
		return q.Fail(sc.Interruption())
	}
	if err := q.target.Submit(&q.task); err != nil {
		return q.Fail(err)
	}
	if sc.Ended() { // the interruption may have come before the task was queued
		q.target.Withdraw(&q.task)
	}
	return nil
}

func (q *queuedHop) Fail(err error) Step {
	if q.claimed.Swap(true) {
		return nil
	}
	q.listener.Remove()
	return q.hop.Fail(cmp.Or(q.hop.sc.Interruption(), err))
}

func (q *queuedHop) Interrupt() {
	if !q.claimed.Swap(true) {
		q.target.Withdraw(&q.task)
		Drive(q.hop.Fail(q.hop.sc.Interruption()), Worker{})
	}
}

type queuedTask queuedHop

func (q *queuedTask) Run() {
	if q.claimed.Swap(true) {
		return
	}
	q.listener.Remove()
	q.watch.Admit(q.hop.sc)
	var w Worker
	if q.target.Pool != nil && q.target.Decorate == nil {
		w = Worker{q.target}
	}
	Drive(q.hop.take(), w)
}

func (q *queuedTask) Reject(err error) { Drive((*queuedHop)(q).Fail(err), Worker{}) }
