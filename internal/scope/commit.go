package scope

import (
	"errors"
	"fmt"

	"github.com/millrace-go/millrace"
)

// BeginCommit reports whether a release that commits may start. If so, whoever gives up
// on the work of s from now on says that it may have taken effect.
func (s *Scope) BeginCommit() bool {
	s.waits.call.addCommits(1)
	if s.Ended() { // checked last, because a Timeout stops the Scope before it looks at the count
		s.CommitFailed()
		return false
	}
	return true
}

// CommitFailed undoes BeginCommit.
func (s *Scope) CommitFailed() { s.waits.call.addCommits(-1) }

func (c *RefCount) addCommits(n int32) {
	for ; c != nil; c = c.below {
		c.commits.Add(n)
	}
}

// InDoubt returns err, which has cut the work of s short, with ErrInDoubt if that work had begun to commit.
func (s *Scope) InDoubt(err error) error {
	if s.waits.call.commits.Load() == 0 || errors.Is(err, millrace.ErrInDoubt) {
		return err
	}
	return fmt.Errorf("%w: %w", err, millrace.ErrInDoubt)
}
