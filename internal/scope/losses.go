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
	above  withOwnHooks
}

// Track returns the Scope for the upstream of such a stage. What a user's hook takes is not counted.
func (l *Losses) Track(s *Scope) *Scope {
	above := l.above.extend(s, Plain)
	l.below, above.hooks.losses = s.hooks.losses, l
	return above
}

func (l *Losses) add(n int) {
	for ; l != nil; l = l.below {
		l.count.Add(int64(n))
	}
}

// Lose counts n elements that are not at hand, such as those within cancelled work.
func (s *Scope) Lose(n int) { s.hooks.losses.add(n) }

// WithRefund returns the Scope for work on one element, which Lose will count if s ends first.
// The count is taken back if the work hands an element to a user's hook.
func (s *Scope) WithRefund() *Scope {
	if s.hooks.losses == nil || s.hooks.discard == nil {
		return s
	}
	var refunded atomic.Bool
	child := s.withHooks(Plain)
	child.hooks.discard = DiscardFunc(func(element any, reason millrace.DiscardReason) bool {
		taken := s.offer(element, reason)
		if taken && reason == millrace.DiscardCancelled && s.Ended() && !refunded.Swap(true) {
			s.Lose(-1)
		}
		return taken
	})
	return child
}

// LoseIfTimedOut counts an element that a stage will discard later. A Timeout does not
// wait for that, so a recovery below it would decide too soon. A user's hook will get the element.
func (s *Scope) LoseIfTimedOut() {
	if s.hooks.losses != nil && s.hooks.discard == nil && errors.Is(s.Interruption(), millrace.ErrTimeout) {
		s.Lose(1)
	}
}

// CannotReplay is called by a source that sends each element only once, when it starts.
func (s *Scope) CannotReplay(source string) { s.cannotReplay(source, nil) }

// CannotReplayWithout is CannotReplay for a group. A stage that would start its origin again
// gets new groups too.
func (s *Scope) CannotReplayWithout(origin *Scope, source string) {
	s.cannotReplay(source, origin.hooks.losses)
}

func (s *Scope) cannotReplay(source string, exempt *Losses) {
	for l := s.hooks.losses; l != nil && !exempt.reaches(l); l = l.below {
		s.Raise(Unsettled)
		l.source.Store(new(source))
	}
}

// reaches reports whether other is l, or lies below it.
func (l *Losses) reaches(other *Losses) bool {
	for l != nil && l != other {
		l = l.below
	}
	return l != nil
}

// Veto returns the error to fail with if operator must not recover from failure, or nil.
func (l *Losses) Veto(operator string, failure error) error {
	if errors.Is(failure, millrace.ErrLost) {
		return failure
	}
	if lost := l.Take(); lost != "" {
		advice := "or take those elements with DoOnDiscard"
		if l.above.hooks.discard != nil {
			advice = "since DoOnDiscard did not get them: they were of another type, or a stage such as FlatMap had used them up"
		}
		return fmt.Errorf("%w: %s does not recover, because %s; handle the error for each element, %s: %w",
			millrace.ErrLost, operator, lost, advice, failure)
	}
	return nil
}

// VetoHedge returns the error to fail with if the attempts that a Hedge dropped have lost elements, or nil.
func (l *Losses) VetoHedge() error {
	if lost := l.Take(); lost != "" {
		return fmt.Errorf("%w: Hedge dropped an attempt when %s; hedge only a source that can start again", millrace.ErrLost, lost)
	}
	return nil
}

// Take says what has been lost for good since the last call, or returns "".
func (l *Losses) Take() string {
	if l == nil {
		return ""
	}
	lost, source := l.count.Swap(0), l.source.Swap(nil)
	if lost <= 0 || source == nil {
		return ""
	}
	return fmt.Sprintf("%d other elements were in flight and %s cannot send them again", lost, *source)
}
