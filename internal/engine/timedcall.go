package engine

import (
	"time"

	"github.com/millrace-go/millrace/internal/pool"
)

// A timedCall is the call of an Attempt that has a Timeout. A Job reuses it, and so
// the runtime's timer, until one is late: that one is left to itself.
type timedCall[R any] struct {
	timing
	call  callable[R]
	value R
	give  func(R) // to the Job
}

// timing is the part of a timedCall that does not depend on the type.
type timing struct {
	deadline
	task  pool.Task
	job   *job
	pool  *pool.Pool
	scope *Scope // new for each call, which may keep it
}

// prepare is called behind the gate, when the last call has ended in time.
func (t *timing) prepare[_ lazy](site *site, limit time.Duration) {
	t.pool, t.scope, t.limit = site.pool, site.scope.child(true), limit
}

// startClock is called behind the gate, just before the task is submitted.
func (t *timing) startClock(now time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.ended = false
	t.alarm.SetFrom(now, t.limit, func() func() { return t.ring })
}

// stopClock reports whether the call has ended in time.
func (t *timing) stopClock() (inTime bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.ended = true
	t.alarm.Unset()
	return !t.expired
}

func (t *timing) ring() {
	if t.mu.Lock(); !t.alarm.Rang() {
		t.mu.Unlock()
		return
	}
	expired, outcome := t.expire(t.scope)
	if t.mu.Unlock(); expired {
		t.scope.giveUp(t.withdraw, enderFunc(t.job.fail), outcome)
	}
}

func (t *timing) withdraw() {
	if t.pool.Withdraw(&t.task) {
		t.task.Job.Reject(ErrCancelled)
	}
}

// abandon is called when the Core closes, and again when a call ends after that.
func (t *timing) abandon() {
	t.cancel(t.scope)
	t.withdraw()
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ended {
		t.alarm.Release()
	}
}

func (t *timedCall[R]) Run() {
	t.job.makeRoom(&t.task)
	err := t.scope.Interruption()
	defer finish(t, &err)
	if err == nil {
		err = errUnwound
		t.value, err = t.call.call(t.scope)
	}
}

func (t *timedCall[R]) Reject(err error) { t.End(err) }

func (t *timedCall[R]) End(outcome error) {
	var value R
	value, t.value, t.call = t.value, value, nil
	if !t.stopClock() {
		defer t.scope.endLate(outcome)
		if outcome == nil {
			t.scope.Discard(value)
		}
		return
	}
	defer t.scope.stop(outcome)
	if t.job.task.Brisk = t.task.Brisk; outcome != nil {
		t.job.fail(outcome)
	} else {
		t.give(value)
	}
}
