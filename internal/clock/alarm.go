package clock

import (
	"cmp"
	"time"
)

// An Alarm is a deadline that is cheap to move later: the runtime's timer is left
// alone, and set again when it goes off early. Its owner must serialise the calls.
type Alarm struct {
	timer    *time.Timer
	deadline time.Duration // zero if it is not set
	ringsAt  time.Duration // zero if the timer is not pending
}

// maxDelay keeps a deadline from overflowing.
const maxDelay = 200 * 365 * 24 * time.Hour

// IsSet reports whether there is a deadline.
func (a *Alarm) IsSet() bool { return a.deadline != 0 }

// Deadline returns the reading of the clock at which a rings, if it IsSet.
func (a *Alarm) Deadline() time.Duration { return a.deadline }

// Unset drops the deadline, and keeps the timer for the next.
func (a *Alarm) Unset() { a.deadline = 0 }

// Set puts the deadline d from now. Ringer makes the function for the runtime's timer, at first need.
func (a *Alarm) Set(d time.Duration, ringer func() func()) {
	now := Now()
	a.SetAt(now, After(now, d), ringer)
}

// After returns the reading of the clock d after now.
func After(now, d time.Duration) time.Duration { return now + min(d, maxDelay) }

// SetAt is Set for a caller that has read the clock.
func (a *Alarm) SetAt(now, deadline time.Duration, ringer func() func()) {
	a.deadline = cmp.Or(deadline, 1)
	if a.ringsAt != 0 && a.ringsAt <= a.deadline {
		return
	}
	if a.ringsAt = a.deadline; a.timer == nil {
		a.timer = time.AfterFunc(a.deadline-now, ringer())
	} else {
		a.timer.Reset(a.deadline - now)
	}
}

// Rang reports whether the deadline has come. Call it each time the timer goes off.
func (a *Alarm) Rang() bool {
	if a.ringsAt = 0; !a.IsSet() {
		return false
	}
	if left := a.deadline - Now(); left > 0 {
		a.ringsAt = a.deadline
		a.timer.Reset(left)
		return false
	}
	a.Unset()
	return true
}

// Release drops the deadline and stops the timer.
func (a *Alarm) Release() {
	if a.deadline, a.ringsAt = 0, 0; a.timer != nil {
		a.timer.Stop()
	}
}
