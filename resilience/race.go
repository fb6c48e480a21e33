package resilience

import (
	"time"

	"github.com/millrace-go/millrace/internal/fault"
)

// A Race is the progress of one piece of work under a [Hedge], for a loop of your
// own. Reset starts it. It is for one goroutine at a time.
type Race struct {
	policy   Hedge
	started  int
	failures []error
}

// Reset notes that a first attempt begins under h. It fails for a zero Hedge.
func (r *Race) Reset(h Hedge) error {
	if h.delay == 0 {
		return errNotConstructed("Hedge")
	}
	h.budget.deposit(byHedge)
	*r = Race{policy: h, started: 1}
	return nil
}

// Delay returns how long after the start of an attempt to call Slow.
func (r *Race) Delay() time.Duration { return r.policy.delay }

// Slow notes that the delay has passed with no outcome, and reports whether to start
// a further attempt.
func (r *Race) Slow() bool {
	if r.started > r.policy.extra || !r.policy.budget.withdraw(byHedge) {
		return false
	}
	r.started++
	return true
}

// Failed takes the error of an attempt. It returns nil while another is running, and
// otherwise the error to give up with.
func (r *Race) Failed(failure error) error {
	if r.started == 1 {
		return failure
	}
	r.failures = append(r.failures, failure)
	if len(r.failures) < r.started {
		return nil
	}
	return fault.Several(r.failures...)
}
