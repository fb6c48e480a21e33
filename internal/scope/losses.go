package scope

import (
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/millrace-go/millrace"
)

// Losses counts the elements that a failure or a drain takes with it, for a stage that
// would otherwise report success. A nil Losses counts nothing.
type Losses struct {
	count  atomic.Int64
	source atomic.Pointer[string] // the name of one that cannot replay
	below  *Losses
	above  Scope
	hooks  hooks
}

// Track returns the Scope for the upstream of such a stage. If a user's hook takes
// the discarded elements, nothing is lost and nothing is counted.
func (l *Losses) Track(s *Scope) *Scope {
	if s.hooks.discard != nil {
		return s
	}
	l.above.Extend(s, Plain)
	l.below, l.hooks = s.hooks.losses, *s.hooks
	l.above.hooks, l.hooks.losses = &l.hooks, l
	return &l.above
}

func (l *Losses) add(n int) {
	for ; l != nil; l = l.below {
		l.count.Add(int64(n))
	}
}

// Lose counts n elements whose inner streams were cancelled.
func (s *Scope) Lose(n int) { s.hooks.losses.add(n) }

// CannotReplay is called by a source that sends each element only once, when it starts.
func (s *Scope) CannotReplay(source string) {
	if s.hooks.losses == nil {
		return
	}
	s.Raise(Unsettled)
	for l := s.hooks.losses; l != nil; l = l.below {
		l.source.Store(new(source))
	}
}

// Veto returns the error to fail with if operator must not recover from failure, or nil.
func (l *Losses) Veto(operator string, failure error) error {
	if errors.Is(failure, millrace.ErrLost) {
		return failure
	}
	if lost := l.Take(); lost != "" {
		return fmt.Errorf("%w: %s does not recover, because %s; handle the error for each element, or take those elements with DoOnDiscard: %w",
			millrace.ErrLost, operator, lost, failure)
	}
	return nil
}

// Take says what has been lost for good since the last call, or returns "".
func (l *Losses) Take() string {
	if l == nil {
		return ""
	}
	lost, source := l.count.Swap(0), l.source.Swap(nil)
	if lost == 0 || source == nil {
		return ""
	}
	return fmt.Sprintf("%d other elements were in flight and %s cannot send them again", lost, *source)
}
