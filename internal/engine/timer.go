package engine

import (
	"time"

	"github.com/millrace-go/millrace/internal/clock"
)

// alarm is a deadline that is cheap to move later: the runtime's timer is left
// alone, and set again when it goes off early.
type alarm struct {
	timer    *time.Timer
	deadline time.Duration
	ringsAt  time.Duration // zero if the timer is not pending
	set      bool
}

func (a *alarm) start(d time.Duration, ringer interface{ ring() }) {
	now := clock.Now()
	a.deadline, a.set = now+min(d, maxDelay), true
	if a.ringsAt != 0 && a.ringsAt <= a.deadline {
		return
	}
	if a.ringsAt = a.deadline; a.timer == nil {
		a.timer = time.AfterFunc(a.deadline-now, ringer.ring)
	} else {
		a.timer.Reset(a.deadline - now)
	}
}

// maxDelay keeps a deadline from overflowing.
const maxDelay = 200 * 365 * 24 * time.Hour

// rang reports whether the deadline has come. Call it each time the timer goes off.
func (a *alarm) rang() bool {
	if a.ringsAt = 0; !a.set {
		return false
	}
	if left := a.deadline - clock.Now(); left > 0 {
		a.ringsAt = a.deadline
		a.timer.Reset(left)
		return false
	}
	a.set = false
	return true
}

func (a *alarm) release() {
	if a.set, a.ringsAt = false, 0; a.timer != nil {
		a.timer.Stop()
	}
}

// A Timer wakes its Core at a deadline. It holds no goroutine and no slot of a
// scheduler while it waits, and is stopped when the Core closes.
type Timer struct {
	alarm
	core   *Core
	signal flag
	due    bool
}

// NewTimer returns a stopped Timer. It lasts as long as the Core, so reuse it.
func (c *Core) NewTimer[_ lazy]() *Timer {
	t := &Timer{core: c}
	t.signal.handler = t
	c.timers = append(c.timers, t)
	return t
}

// Start makes the Timer Due after d, whatever it was set to before.
func (t *Timer) Start(d time.Duration) {
	if t.due = false; !t.core.closed {
		t.start(d, t)
	}
}

// Stop makes the Timer neither Running nor Due.
func (t *Timer) Stop() { t.set, t.due = false, false }

// Running reports whether the Timer waits for its deadline.
func (t *Timer) Running() bool { return t.set }

// Due reports whether the deadline has passed. It stays true until Start or Stop.
func (t *Timer) Due() bool { return t.due }

func (t *Timer) ring() {
	if t.signal.raise() {
		t.core.postFromAfar(&t.signal.event)
	}
}

func (t *Timer) handle() {
	t.signal.lower()
	t.due = t.rang() || t.due
}
