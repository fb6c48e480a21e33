package engine

import (
	"time"

	"github.com/millrace-go/millrace"
)

// Timeout returns the Plan that fails when src leaves demand unmet for limit.
//
// It is the one stage that ends without waiting for its upstream. So it stands
// between the work above it and whoever waits below, and can let go of that work.
func Timeout[T any](src *Plan[T], limit time.Duration) *Plan[T] {
	p := &timeoutPlan[T]{src: src, limit: limit}
	p.plan.op, p.plan.known = p, src.known.below(Single|Detached)
	return &p.plan
}

type timeoutPlan[T any] struct {
	plan  Plan[T]
	src   *Plan[T]
	limit time.Duration
}

func (p *timeoutPlan[T]) describe() Stage { return Stage{Name: "Timeout", Upstream: p.src} }

func (p *timeoutPlan[T]) precaution() (Node, time.Duration) { return p.src, p.limit }

func (p *timeoutPlan[T]) attach(scope *Scope, down Sink[T]) Subscription {
	w, next := &watchdog{limit: p.limit, single: p.src.Is(Single), down: down.Ender, waiter: scope.waiter}, down.Next
	w.scope.extend(scope, true)
	w.scope.waiter, w.work.owner = &w.work, w
	w.waiter.hold()
	w.up = p.src.Attach(&w.scope, Sink[T]{func(v T) bool {
		if !w.pause() {
			w.scope.Discard(v)
			return true
		}
		taken := next(v)
		w.resume(taken)
		return taken
	}, w})
	return w
}

type watchdog struct {
	deadline
	scope  Scope
	work   work  // what runs above it
	waiter *work // what it holds below, until that work is idle or given up on
	up     Subscription
	down   Ender
	room   int64
}

// pause stops the clock for an element, and reports whether it came in time.
func (w *watchdog) pause() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.ended {
		w.emitting = true
		w.alarm.Unset()
	}
	return !w.ended
}

func (w *watchdog) resume(taken bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if taken && w.room != millrace.Unbounded {
		w.room--
	}
	w.emitting, w.answered = false, w.single
	w.wind()
}

func (w *watchdog) wind() {
	if w.room > 0 && !w.alarm.IsSet() && !w.emitting && !w.ended {
		w.startClock()
	}
}

func (w *watchdog) startClock() { w.alarm.Set(w.limit, func() func() { return w.ring }) }

func (w *watchdog) Request(n int64) {
	w.mu.Lock()
	w.room = Plus(w.room, n)
	w.wind()
	w.mu.Unlock()
	w.up.Request(n)
}

func (w *watchdog) Cancel() {
	w.cancel(&w.scope)
	w.up.Cancel()
}

func (w *watchdog) End(outcome error) {
	w.mu.Lock()
	expired := w.expired
	w.ended = true
	if !expired && !w.alarm.IsSet() && w.work.extra.Load() > 0 {
		w.startClock()
	}
	w.mu.Unlock()
	if expired {
		defer w.work.release()
		w.scope.endLate(outcome)
		return
	}
	defer w.scope.stop(outcome)
	w.work.release()
	w.down.End(outcome)
}

func (w *watchdog) idle() {
	w.mu.Lock()
	w.alarm.Release()
	w.letGoAndUnlock()
}

func (w *watchdog) letGoAndUnlock() {
	waiter := w.waiter
	w.waiter = nil
	w.mu.Unlock()
	if waiter != nil {
		waiter.release()
	}
}

func (w *watchdog) ring() {
	if w.mu.Lock(); !w.alarm.Rang() {
		w.mu.Unlock()
		return
	}
	expired, outcome := w.expire(&w.scope)
	if w.letGoAndUnlock(); expired {
		w.scope.giveUp(w.up.Cancel, w.down, outcome)
	}
}
