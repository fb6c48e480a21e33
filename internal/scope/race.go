package scope

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/clock"
)

// A Race is a Timeout's contest between the work in Above and the clock.
//
// Invariants:
//   - Exactly one of Finish and Expire wins, and its caller sends the end.
//   - A blocking call waits until the work is idle or the clock has run out.
//   - Work that has lost keeps its leases until it has really returned.
type Race struct {
	Above Scope
	count RefCount
	waits waits
	state atomic.Uint32
}

const (
	decided = 1 << iota
	expired
	released // the blocking call no longer waits
)

// Open starts r. When the work is idle, owner must stop the clock and call StopWaiting.
func (r *Race) Open(below *Scope, owner interface{ Idle() }) {
	r.Above.Extend(below, Stoppable)
	r.count.Owner, r.count.below = owner, below.waits.call
	r.waits, r.Above.waits = waits{&r.count, below.waits.lease, below.waits.run}, &r.waits
	below.Hold()
}

// Busy reports whether callbacks will still be running after the work has ended.
func (r *Race) Busy() bool { return r.count.extra.Load() > 0 }

// Finish is called when the work ends, and reports whether that was in time. Call Leave next.
func (r *Race) Finish() (inTime bool) { return r.state.CompareAndSwap(0, decided) }

// Leave lets go of the work, which has ended.
func (r *Race) Leave() {
	defer r.count.release()
	r.waits.lease.release()
}

// Expire is called when the clock has run out, and reports whether it has won. The
// caller goes on to StopWaiting and, if so, to GiveUp.
func (r *Race) Expire() (won bool) {
	won = r.state.CompareAndSwap(0, decided|expired)
	if won {
		r.waits.run.timeouts.Add(1)
	}
	return won
}

// Expired reports whether the clock has won.
func (r *Race) Expired() bool { return r.state.Load()&expired != 0 }

// GiveUp cancels the work. Its context has DeadlineExceeded, and cause unless that is nil.
func (r *Race) GiveUp(cause error) {
	if IsFailure(cause) && !r.Above.Ended() {
		r.Above.realize().stop(context.DeadlineExceeded, cause)
	} else {
		r.Above.Stop(nil)
	}
}

// StopWaiting lets the blocking call go on without the work.
func (r *Race) StopWaiting() {
	if r.state.Or(released)&released == 0 {
		r.count.below.release()
	}
}

// An Expirer is the owner of a Race whose deadline moves, and so is not that of a context.
type Expirer interface {
	// Expiry returns the reading of the clock at which it runs out, if it is running.
	Expiry() (at time.Duration, running bool)
}

// Expiry returns when the work under ctx will be given up, by its deadline or by an [Expirer].
func Expiry(ctx context.Context) (at time.Duration, limited bool) {
	if deadline, ok := ctx.Deadline(); ok {
		at, limited = clock.At(deadline), true
	}
	if s := Of(ctx); s != nil {
		for c := s.waits.call; c != nil; c = c.below {
			if owner, ok := c.Owner.(Expirer); ok {
				if own, running := owner.Expiry(); running && (!limited || own < at) {
					at, limited = own, true
				}
			}
		}
	}
	return at, limited
}

// UnderTimeout reports whether the work of s is that of a Race.
func (s *Scope) UnderTimeout() bool { return s.waits.call.below != nil }

// Timeouts returns how often a Timeout of this subscription has left a goroutine behind. A
// loop that was to pick up an outcome cannot be relied on once the count has changed.
func (s *Scope) Timeouts() uint32 { return s.waits.run.timeouts.Load() }

// TimeoutError returns the error of a Timeout that has run out. No two are equal, and
// one is cheap enough to be made in advance.
func TimeoutError(limit time.Duration) error { return &ExpiryError{NoSignal, limit} }

// NoSignal is the What of a Timeout.
const NoSignal = "Timeout: no signal for"

// An ExpiryError says which time limit has run out.
type ExpiryError struct {
	What  string
	Limit time.Duration
}

func (e *ExpiryError) Error() string {
	return fmt.Sprintf("%v: %s %v", millrace.ErrTimeout, e.What, e.Limit)
}

// Unwrap returns millrace.ErrTimeout.
func (*ExpiryError) Unwrap() error { return millrace.ErrTimeout }
