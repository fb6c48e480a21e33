package stream

import (
	"cmp"
	"sync/atomic"

	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/scope"
)

// Failed returns the Plan of a stream that fails at once. It is no Mono, so that a stage
// which checks its arguments does not make users' builds compile that protocol.
func Failed[T any](err error) *Plan[T] { return newSilent[T](err, meta.Inline) }

// Never returns the Plan of a stream that sends nothing.
func Never[T any]() *Plan[T] { return newSilent[T](nil, meta.Detached) }

//go:noinline
func newSilent[T any](failure error, traits meta.Traits) *Plan[T] {
	p := &silent[T]{failure: failure}
	return p.plan.Init(p, meta.Facts{Traits: meta.Single | traits})
}

// silent is a stream with no elements, which ends only if it has a failure.
type silent[T any] struct {
	plan    Plan[T]
	failure error
}

func (p *silent[T]) Describe(s *meta.Stage) {
	if s.Name = "Error"; p.failure == nil {
		s.Name = "Never"
	}
}

func (p *silent[T]) Attach(sc *scope.Scope, down Receiver[T]) Subscription {
	return newSilence(sc, down.Ender, p.failure)
}

//go:noinline
func newSilence(sc *scope.Scope, down scope.Ender, failure error) Subscription {
	if failure == nil {
		return &silence{down: down}
	}
	return &failing{down: down, scope: sc, failure: failure}
}

type silence struct {
	down  scope.Ender
	ended atomic.Bool
}

func (*silence) Request(int64) {}

func (s *silence) Cancel() { s.end(scope.ErrCancelled) }

func (s *silence) end(outcome error) {
	if !s.ended.Swap(true) {
		s.down.End(outcome)
	}
}

type failing struct {
	silence
	scope   *scope.Scope
	failure error
}

func (f *failing) Request(int64) {
	f.end(f.scope.AsCancelled(cmp.Or(f.scope.Interruption(), f.failure)))
}
