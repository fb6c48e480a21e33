package engine

import (
	"cmp"
	"time"

	"github.com/millrace-go/millrace/internal/pool"
)

// A timedCall is the call of an Attempt that has a Timeout. A Job reuses it, and so
// the runtime's timer, until one is late: that one is left to itself.
type timedCall[R any] struct {
	timer callTimer
	call  callable[R]
	value R
	give  func(R) // to the Job
}

// callTimer is the part of a timedCall that does not depend on the type.
type callTimer struct {
	deadline
	task  pool.Task
	job   *job
	fail  Ender // the Job's
	site  *site
	scope *Scope // new for each call, which may keep it
}

// start is called behind the gate, when the last call has ended in time.
func (t *callTimer) start(site *site, limit time.Duration) {
	t.site, t.scope, t.limit = site, site.scope.child(true), limit
	t.task.Brisk = false
	t.job.begin(site)
	t.mu.Lock()
	t.ended = false
	t.alarm.Set(limit, func() func() { return t.ring })
	t.mu.Unlock()
	site.submit(&t.task)
}

// stop reports whether the call has ended in time.
func (t *callTimer) stop() (inTime bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.ended = true
	t.alarm.Unset()
	return !t.expired
}

func (t *callTimer) ring() {
	if t.mu.Lock(); !t.alarm.Rang() {
		t.mu.Unlock()
		return
	}
	expired, outcome := t.expire(t.scope)
	if t.mu.Unlock(); expired {
		t.scope.giveUp(t.withdraw, t.fail, outcome)
	}
}

func (t *callTimer) withdraw() { t.site.withdraw(&t.task) }

// abandon is called when the Core closes, and again when a call ends after that.
func (t *callTimer) abandon() {
	t.cancel(t.scope)
	t.withdraw()
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ended {
		t.alarm.Release()
	}
}

func (c *timedCall[R]) Run() {
	t := &c.timer
	t.job.makeRoom(&t.task)
	err := t.scope.Interruption()
	defer finish(c, &err)
	if err == nil {
		err = errUnwound
		c.value, err = c.call.call(t.scope)
	}
}

func (c *timedCall[R]) Reject(err error) { c.End(cmp.Or(c.timer.scope.Interruption(), err)) }

func (c *timedCall[R]) End(outcome error) {
	var value R
	value, c.value, c.call = c.value, value, nil
	t := &c.timer
	if !t.stop() {
		defer t.scope.endLate(outcome)
		if outcome == nil {
			t.scope.Discard(value)
		}
		return
	}
	defer t.scope.stop(outcome)
	t.job.task.Brisk = t.task.Brisk
	if outcome != nil {
		t.fail.End(outcome)
	} else {
		c.give(value)
	}
}
