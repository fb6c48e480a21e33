package stream

import (
	"cmp"
	"sync/atomic"

	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/scope"
)

// Failed returns the Plan of a stream that fails at once. It is no Mono, so that a stage
// which checks its arguments does not make users' builds compile that protocol.
//
//go:noinline
func Failed[T any](err error) *Plan[T] {
	return silent[T](meta.Stage{Name: "Error", Traits: meta.Single | meta.Inline}, err)
}

// Never returns the Plan of a stream that sends nothing.
func Never[T any]() *Plan[T] {
	return silent[T](meta.Stage{Name: "Never", Traits: meta.Single | meta.Detached}, nil)
}

// silent returns the Plan of a stream with no elements, which ends only if it has a failure.
func silent[T any](stage meta.Stage, failure error) *Plan[T] {
	return Wire(stage, func(sc *scope.Scope, down Receiver[T]) Subscription {
		return &silence{scope: sc, down: down.Ender, failure: failure}
	})
}

type silence struct {
	scope   *scope.Scope
	down    scope.Ender
	failure error
	ended   atomic.Bool
}

func (s *silence) Request(int64) {
	if s.failure != nil {
		s.end(s.scope.AsCancelled(cmp.Or(s.scope.Interruption(), s.failure)))
	}
}

func (s *silence) Cancel() { s.end(scope.ErrCancelled) }

func (s *silence) end(outcome error) {
	if !s.ended.Swap(true) {
		s.down.End(outcome)
	}
}
