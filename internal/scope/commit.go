package scope

import (
	"errors"
	"fmt"

	"github.com/millrace-go/millrace"
)

// The commits of a RefCount are a flag, and a count above it.
const (
	committed  = 1 // one has ended, and may have taken effect
	committing = 2 // for each that is under way
)

// BeginCommit reports whether a commit may start. If so, whoever gives up on the work
// of s from now on says that it may have taken effect. EndCommit must follow.
func (s *Scope) BeginCommit() bool {
	if s.Ended() { // a count that is raised only to be undone could put a failure in doubt
		return false
	}
	for below := range s.withCallers {
		for c := below.waits.call; c != nil; c = c.below {
			c.commits.Add(committing)
		}
	}
	if s.Ended() { // checked again, because a Timeout stops the Scope before it looks at the count
		s.EndCommit(false)
		return false
	}
	return true
}

// EndCommit tells the timeouts and the leases below s whether a commit may have taken effect.
func (s *Scope) EndCommit(tookEffect bool) {
	for below := range s.withCallers {
		for c := below.waits.call; c != nil; c = c.below {
			if tookEffect {
				c.commits.Or(committed)
			}
			c.commits.Add(-committing)
		}
		if tookEffect {
			below.markLeasesCommitted()
		}
	}
}

func (s *Scope) markLeasesCommitted() {
	for c := s.waits.lease; c != nil; c = c.below {
		if c.commits.Swap(committed) != 0 {
			return // whoever marked it marks those below it too
		}
	}
}

// withCallers yields s, and the Scope of each callback that has subscribed on the way to it.
func (s *Scope) withCallers(yield func(*Scope) bool) {
	for s != nil && yield(s) {
		s = Of(s.waits.run.root.ctx)
	}
}

// Committed reports whether a commit above l may have taken effect.
func (l *Lease) Committed() bool { return l.count.commits.Load() != 0 }

// ForgetCommits is called for each element of a Flux. A retry repeats the work of
// elements that were delivered in any case, so commits that have ended do not count.
func (r *Race) ForgetCommits() { r.count.forgetCommits() }

// ForgetCommits is [Race.ForgetCommits] for a consumer.
func (r *Root) ForgetCommits() { r.count.forgetCommits() }

func (c *RefCount) forgetCommits() {
	if c.commits.Load()&committed != 0 {
		c.commits.And(^committed)
	}
}

// InDoubt returns err, which has cut the work of s short, with ErrInDoubt if that work had begun to commit.
func (s *Scope) InDoubt(err error) error {
	if s.waits.call.commits.Load() == 0 {
		return err
	}
	return MarkInDoubt(err)
}

// InDoubtIfEnded is InDoubt for the outcome of a subscription, if its context has ended.
func (r *Root) InDoubtIfEnded(outcome error) error {
	if outcome == nil || r.Context().Err() == nil {
		return outcome
	}
	return r.Scope.InDoubt(outcome)
}

// MarkInDoubt returns err with ErrInDoubt, if it is a failure.
func MarkInDoubt(err error) error {
	if !IsFailure(err) || errors.Is(err, millrace.ErrInDoubt) {
		return err
	}
	return fmt.Errorf("%w: %w", err, millrace.ErrInDoubt)
}
