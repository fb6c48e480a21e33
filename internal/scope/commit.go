package scope

import (
	"context"
	"errors"
	"fmt"

	"github.com/millrace-go/millrace"
)

// BeginCommit reports whether a release that commits may start. If so, whoever gives up
// on the work of s from now on says that it may have taken effect.
func (s *Scope) BeginCommit() bool {
	s.addCommits(1)
	if s.Ended() { // checked last, because a Timeout stops the Scope before it looks at the count
		s.addCommits(-1)
		return false
	}
	return true
}

// EndCommit takes the outcome of a commit, and returns the one to pass on.
func (s *Scope) EndCommit(err error) error {
	switch {
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, context.Canceled):
		return MarkInDoubt(err)
	case err != nil:
		s.addCommits(-1)
	case s.Ended(): // its result is lost, and another's element may have cleared the count
		s.addCommits(1)
	}
	return err
}

// addCommits also reaches the subscriptions whose callbacks have made this one.
func (s *Scope) addCommits(n int32) {
	for ; s != nil; s = Of(s.waits.run.root.ctx) {
		for c := s.waits.call; c != nil; c = c.below {
			if c.commits.Add(n) < 0 { // ForgetCommits has come between
				c.commits.Add(1)
			}
		}
	}
}

// ForgetCommits is called for each element of a Flux. A retry repeats the work of
// elements that were delivered in any case, so their commits do not count.
func (r *Race) ForgetCommits() { r.count.forgetCommits() }

// ForgetCommits is [Race.ForgetCommits] for a consumer.
func (r *Root) ForgetCommits() { r.count.forgetCommits() }

func (c *RefCount) forgetCommits() {
	if c.commits.Load() != 0 {
		c.commits.Store(0)
	}
}

// InDoubt returns err, which has cut the work of s short, with ErrInDoubt if that work had begun to commit.
func (s *Scope) InDoubt(err error) error {
	if s.waits.call.commits.Load() <= 0 {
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
