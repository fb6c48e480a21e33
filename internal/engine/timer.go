package engine

import (
	"cmp"
	"time"

	"github.com/millrace-go/millrace/internal/clock"
)

// alarm is a deadline that is cheap to move later: the runtime's timer is left
// alone, and set again when it goes off early.
type alarm struct {
	timer    *time.Timer
	deadline time.Duration // zero if it is not set
	ringsAt  time.Duration // zero if the timer is not pending
}

func (a *alarm) isSet() bool { return a.deadline != 0 }
func (a *alarm) unset()      { a.deadline = 0 }

// start sets the deadline. Ringer makes the function for the runtime's timer, at first need.
func (a *alarm) start(d time.Duration, ringer func() func()) {
	now := clock.Now()
	a.deadline = cmp.Or(now+min(d, maxDelay), 1)
	if a.ringsAt != 0 && a.ringsAt <= a.deadline {
		return
	}
	if a.ringsAt = a.deadline; a.timer == nil {
		a.timer = time.AfterFunc(a.deadline-now, ringer())
	} else {
		a.timer.Reset(a.deadline - now)
	}
}

// maxDelay keeps a deadline from overflowing.
const maxDelay = 200 * 365 * 24 * time.Hour

// rang reports whether the deadline has come. Call it each time the timer goes off.
func (a *alarm) rang() bool {
	if a.ringsAt = 0; !a.isSet() {
		return false
	}
	if left := a.deadline - clock.Now(); left > 0 {
		a.ringsAt = a.deadline
		a.timer.Reset(left)
		return false
	}
	a.unset()
	return true
}

func (a *alarm) release() {
	if a.deadline, a.ringsAt = 0, 0; a.timer != nil {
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
		t.start(d, func() func() { return t.ring })
	}
}

// Stop makes the Timer neither Running nor Due.
func (t *Timer) Stop() { t.deadline, t.due = 0, false }

// Running reports whether the Timer waits for its deadline.
func (t *Timer) Running() bool { return t.isSet() }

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
