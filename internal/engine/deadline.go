package engine

import (
	"fmt"
	"sync"
	"time"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/clock"
)

// A deadline is a Timeout's race between the work in a stoppable Scope and the clock.
// Whichever sets ended first sends the end. Work that loses keeps its leases until it
// has really returned.
type deadline struct {
	mu    sync.Mutex
	alarm clock.Alarm
	limit time.Duration

	cancelled, ended, expired bool

	// For a stream. They are here because they fit in the padding.
	single, emitting bool
	answered         bool // a Single has sent its value, so only the waiting can run out
}

// cancel leaves the clock running, so that a callback which ignores its context
// is waited for no longer than it would have been.
func (d *deadline) cancel(scope *Scope) {
	d.mu.Lock()
	d.cancelled = true
	d.mu.Unlock()
	scope.stop(nil)
}

// expire is called under mu, once the alarm has rung. It reports whether to giveUp.
func (d *deadline) expire(scope *Scope) (expired bool, outcome error) {
	if d.ended {
		return false, nil
	}
	d.ended, d.expired = true, true
	switch scope.holdLease(); {
	case d.cancelled:
		outcome = ErrCancelled
	case !d.answered:
		outcome = fmt.Errorf("%w: Timeout: no signal for %v", millrace.ErrTimeout, d.limit)
	}
	return true, outcome
}

// giveUp cancels the work in s, and ends down without waiting for it.
func (s *Scope) giveUp(cancel func(), down Ender, outcome error) {
	defer down.End(outcome)
	s.segment.run.timeouts.Add(1)
	s.stop(outcome)
	cancel()
}

// endLate takes the outcome of work that has been given up on.
func (s *Scope) endLate(outcome error) {
	defer s.releaseLease()
	s.Report(outcome)
}
