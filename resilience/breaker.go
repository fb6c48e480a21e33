package resilience

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/millrace-go/millrace/internal/clock"
	"github.com/millrace-go/millrace/internal/fault"
)

// The states of a [Breaker].
const (
	Closed   = "closed"    // calls pass
	Open     = "open"      // calls are refused
	HalfOpen = "half-open" // a few calls pass, to probe the dependency
)

// A Breaker stops calling a dependency that keeps failing.
//
// An error counts as a failure, and so does a timeout, whether the Timeout stands above or
// below the guard. A Flux is one call, and counts as a success if it is cancelled after an
// element. These calls are not counted, because they say nothing about the dependency:
//
//   - one that was cancelled;
//   - one that a scheduler or another guard refused;
//   - one that missed its deadline after waiting most of the time for a scheduler or a guard.
type Breaker struct {
	name     string
	failures int64
	coolDown time.Duration
	breakerConfig

	// closed is nil in the other states. It lets healthy calls pass without mu.
	closed                       atomic.Pointer[closedPeriod]
	admitted, released, rejected atomic.Int64

	mu        sync.Mutex
	state     string
	openedAt  time.Duration
	trial     *trial // while half-open
	changes   []stateChange
	notifying bool // a goroutine is passing changes to the listener
}

// A closedPeriod counts the calls that were admitted between one closing and the
// next opening, so that a straggler cannot open the breaker again.
type closedPeriod struct {
	permit Permit
	inARow atomic.Int64
	recent window // with a FailureRatio; under Breaker.mu
}

type stateChange struct{ from, to string }

// NewBreaker returns a guard that opens after the given number of failures in a row. It then
// refuses calls with [ErrOpen] for coolDown. After that it lets one call through as a probe,
// or [Probes] calls: success closes it, and failure opens it again.
//
// A Flux succeeds as a probe with its first element. If a probe has no outcome after another
// coolDown, a further one is let through. If a probe is cancelled after another call was
// refused, one more is allowed at a time, so a request that makes several calls can close it.
func NewBreaker(name string, failures int, coolDown time.Duration, options ...BreakerOption) *Breaker {
	checkName("NewBreaker", name).AtLeast("failures", failures, 1).Positive("coolDown", coolDown).Must()
	b := &Breaker{name: name, failures: int64(failures), coolDown: coolDown, state: Closed}
	b.probes = 1
	configure("NewBreaker", &b.breakerConfig, options)
	b.closed.Store(b.newClosedPeriod())
	return b
}

// String returns the breaker's name.
func (b *Breaker) String() string { return b.name }

// Do calls fn unless the breaker refuses. See the function [Do].
func (b *Breaker) Do(ctx context.Context, fn func(context.Context) error) error {
	return Do(ctx, b, fn)
}

// Stats returns a snapshot.
func (b *Breaker) Stats() Stats {
	b.lock()
	defer b.unlock()
	released := b.released.Load() // first, so that InUse is never negative
	admitted := b.admitted.Load()
	return Stats{
		Name: b.name, Kind: "breaker", State: b.state,
		InUse: int(admitted - released), Admitted: admitted, Rejected: b.rejected.Load(),
	}
}

// recovering leaves the state as it is, so that it calls no listener.
func (b *Breaker) recovering() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.state == Open && !b.cooledDown()
}

func (b *Breaker) cooledDown() bool { return clock.Now()-b.openedAt >= b.coolDown }

// Enter implements [Guard].
func (b *Breaker) Enter(context.Context) (*Permit, error) {
	if period := b.closed.Load(); period != nil {
		b.admitted.Add(1)
		return &period.permit, nil
	}
	b.lock()
	defer b.unlock()
	switch b.state {
	case Closed:
		b.admitted.Add(1)
		return &b.closed.Load().permit, nil
	case HalfOpen:
		return b.enterProbe()
	case Open:
		left := max(0, b.coolDown-(clock.Now()-b.openedAt))
		return nil, &retryAfterError{b.refuse(fmt.Sprint("in its cool-down of ", b.coolDown)), left}
	}
	return nil, errNotConstructed("Breaker")
}

func (b *Breaker) refuse(why string) error {
	b.rejected.Add(1)
	return fmt.Errorf("%w: breaker %q: %s", ErrOpen, b.name, why)
}

func (b *Breaker) newClosedPeriod() *closedPeriod {
	period := &closedPeriod{recent: newWindow(b.window)}
	period.permit.Record = func(outcome error) {
		b.judge(outcome, func(failed bool) { b.count(period, failed) })
	}
	period.permit.Release = func() { b.released.Add(1) }
	return period
}

// judge tells then whether outcome is a failure. It is one if the filter panics.
func (b *Breaker) judge(outcome error, then func(failed bool)) {
	failed := outcome != nil
	defer func() { then(failed) }()
	if failed && b.isFailure != nil {
		failed = b.isFailure(outcome)
	}
}

func (b *Breaker) count(period *closedPeriod, failed bool) {
	if b.ratio == 0 && !failed {
		if period.inARow.Load() != 0 {
			period.inARow.Store(0)
		}
		return
	}
	b.lock()
	defer b.unlock()
	if b.closed.Load() == period && b.trips(period, failed) {
		b.become(Open)
	}
}

func (b *Breaker) trips(period *closedPeriod, failed bool) bool {
	if b.ratio == 0 {
		return period.inARow.Add(1) >= b.failures
	}
	now := period.recent.current()
	now.calls++
	if !failed {
		return false
	}
	now.failures++
	total := period.recent.total()
	return total.failures >= b.failures && float64(total.failures)/float64(total.calls) >= b.ratio
}

func (b *Breaker) become(state string) {
	if b.listener != nil {
		b.changes = append(b.changes, stateChange{b.state, state})
	}
	b.state, b.trial = state, nil
	switch state {
	case Closed:
		b.closed.Store(b.newClosedPeriod())
	case Open:
		b.closed.Store(nil)
		b.openedAt = clock.Now()
	case HalfOpen:
		b.trial = &trial{room: b.probes}
	}
}

// lock also ends a cool-down that has passed, which spares the breaker a timer.
func (b *Breaker) lock() {
	b.mu.Lock()
	if b.state == Open && b.cooledDown() {
		b.become(HalfOpen)
	}
}

// unlock also tells the listener of changes: in order, one at a time, and outside the lock.
func (b *Breaker) unlock() {
	if b.notifying || len(b.changes) == 0 {
		b.mu.Unlock()
		return
	}
	change := b.changes[0]
	b.changes, b.notifying = b.changes[1:], true
	b.mu.Unlock()
	defer func() {
		b.mu.Lock()
		b.notifying = false
		b.unlock()
	}()
	fault.Guard(func() { b.listener(change.from, change.to) }, func(err error) { fault.Log(context.Background(), err) })
}
