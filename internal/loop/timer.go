package loop

import (
	"slices"
	"time"

	"github.com/millrace-go/millrace/internal/clock"
)

// A Timer wakes its Loop at a deadline. It holds no goroutine and no slot of a
// scheduler while it waits, and is stopped when the Loop closes.
type Timer struct {
	alarm  clock.Alarm
	loop   *Loop
	signal flag
	due    bool
}

// NewTimer returns a stopped Timer. It lasts as long as the Loop, so reuse it.
func (lp *Loop) NewTimer[_ lazy]() *Timer {
	t := &Timer{loop: lp}
	t.signal.handler = t
	lp.timers = append(lp.timers, t)
	return t
}

// Start makes the Timer Due after d, whatever it was set to before.
func (t *Timer) Start(d time.Duration) {
	if t.due = false; !t.loop.closed {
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
		t.loop.postRemote(&t.signal.event)
	}
}

func (t *Timer) handle() {
	t.signal.lower()
	t.due = t.alarm.Rang() || t.due
}

// handOver passes the gate on if a Timer has rung meanwhile, and reports whether it has. With
// a consumer that is slower than the Timer, the Loop is never idle again, and its owner may
// have other work further down its stack.
func (lp *Loop) handOver[_ lazy]() bool {
	if !lp.Live() || !slices.ContainsFunc(lp.timers, func(t *Timer) bool { return t.signal.raised.Load() }) {
		return false
	}
	switch {
	case lp.task == nil:
		go lp.drainAsync()
	case lp.task.scheduler.Pool != nil:
		lp.task.requeue()
	default:
		lp.task.dispatch()
	}
	return true
}
