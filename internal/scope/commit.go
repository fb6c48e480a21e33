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

// CommitFailed returns the error of a commit. It undoes BeginCommit, unless the commit was only cut short.
func (s *Scope) CommitFailed(err error) error {
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) {
		return inDoubt(err)
	}
	s.addCommits(-1)
	return err
}

// addCommits also reaches the subscriptions whose callbacks have made this one.
func (s *Scope) addCommits(n int32) {
	for ; s != nil; s, _ = s.waits.run.root.ctx.Value(scopeKey{}).(*Scope) {
		for c := s.waits.call; c != nil; c = c.below {
			if c.commits.Add(n) < 0 { // ForgetCommits has come between
				c.commits.Add(1)
			}
		}
	}
}

// ForgetCommits is called for each element of a Flux. A retry repeats the work of
// elements that were delivered in any case, so their commits do not count.
func (r *Race) ForgetCommits() {
	if r.count.commits.Load() != 0 {
		r.count.commits.Store(0)
	}
}

// InDoubt returns err, which has cut the work of s short, with ErrInDoubt if that work had begun to commit.
func (s *Scope) InDoubt(err error) error {
	if s.waits.call.commits.Load() <= 0 {
		return err
	}
	return inDoubt(err)
}

func inDoubt(err error) error {
	if !IsFailure(err) || errors.Is(err, millrace.ErrInDoubt) {
		return err
	}
	return fmt.Errorf("%w: %w", err, millrace.ErrInDoubt)
}
