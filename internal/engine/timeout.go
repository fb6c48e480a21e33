package engine

import (
	"fmt"
	"sync"
	"time"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/clock"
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

func (p *timeoutPlan[T]) attach(scope *Scope, down Sink[T]) Subscription {
	w, next := &watchdog{limit: p.limit, down: down.Ender, waiter: scope.waiter}, down.Next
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
	mu     sync.Mutex
	scope  Scope
	work   work  // what runs above it
	waiter *work // what it holds below, until that work is idle or given up on
	up     Subscription
	down   Ender
	alarm  clock.Alarm
	limit  time.Duration
	room   int64

	emitting, cancelled, ended, expired bool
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
	w.emitting = false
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

// Cancel leaves the clock running, so that a callback which ignores its context
// is waited for no longer than it would have been.
func (w *watchdog) Cancel() {
	w.mu.Lock()
	w.cancelled = true
	w.mu.Unlock()
	w.scope.stop(nil)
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
		w.scope.Report(outcome)
		defer w.work.release()
		w.scope.releaseLease()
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
	w.mu.Lock()
	if !w.alarm.Rang() {
		w.mu.Unlock()
		return
	}
	expires, outcome := !w.ended, ErrCancelled
	if expires {
		w.ended, w.expired = true, true
		w.scope.holdLease()
		if !w.cancelled {
			outcome = fmt.Errorf("%w: Timeout: no signal for %v", millrace.ErrTimeout, w.limit)
		}
	}
	w.letGoAndUnlock()
	if expires {
		defer w.down.End(outcome)
		w.scope.segment.run.timeouts.Add(1)
		w.scope.stop(outcome)
		w.up.Cancel()
	}
}
