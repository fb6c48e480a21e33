package engine

import (
	"time"

	"github.com/millrace-go/millrace/internal/clock"
)

// A Timer wakes its Core at a deadline. It holds no goroutine and no slot of a
// scheduler while it waits, and is stopped when the Core closes.
type Timer struct {
	alarm  clock.Alarm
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
		t.alarm.Set(d, func() func() { return t.ring })
	}
}

// Stop makes the Timer neither Running nor Due.
func (t *Timer) Stop() {
	t.alarm.Unset()
	t.due = false
}

// Running reports whether the Timer waits for its deadline.
func (t *Timer) Running() bool { return t.alarm.IsSet() }

// Due reports whether the deadline has passed. It stays true until Start or Stop.
func (t *Timer) Due() bool { return t.due }

func (t *Timer) ring() {
	if t.signal.raise() {
		t.core.postFromAfar(&t.signal.event)
	}
}

func (t *Timer) handle() {
	t.signal.lower()
	t.due = t.alarm.Rang() || t.due
}
