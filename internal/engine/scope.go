package engine

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/pool"
)

// A Scope is what a stage knows of the subscription below it, and the context
// that its callbacks get.
//
// Only a stage that can cancel its upstream while callbacks are running there
// makes a stoppable Scope. That costs nothing until somebody asks for Done.
type Scope struct {
	parent  context.Context
	live    atomic.Pointer[liveContext] // nil unless it is stoppable
	hooks   *hooks
	waiter  *work        // what Block, or the nearest Timeout, waits for
	home    *pool.Target // where every Request to this scope comes from, if that is promised
	segment *segment
}

// liveContext is a stoppable Scope's real context.
type liveContext struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
}

// The two states of a stoppable Scope that need no allocation.
var untouched, stopped = new(liveContext), new(liveContext)

type scopeKey struct{}

// extend makes s a child of parent, in place.
func (s *Scope) extend(parent *Scope, stoppable bool) {
	if parent.stoppable() {
		s.setParent(parent, stoppable)
	} else { // it adds nothing to the context, and each link costs Err a call
		s.setParent(parent.parent, stoppable)
	}
	s.hooks, s.waiter, s.home, s.segment = parent.hooks, parent.waiter, parent.home, parent.segment
}

func (s *Scope) setParent(parent context.Context, stoppable bool) {
	if s.parent = parent; stoppable {
		s.live.Store(untouched)
	}
}

func (s *Scope) stoppable() bool { return s.live.Load() != nil }

func (s *Scope) child(stoppable bool) *Scope {
	child := new(Scope)
	child.extend(s, stoppable)
	return child
}

// stop cancels the Scope, if it is stoppable. The first failure stays its cause.
func (s *Scope) stop(outcome error) {
	live := s.live.Load()
	if live == nil || live == stopped {
		return
	}
	if !IsFailure(outcome) {
		if live == untouched && s.live.CompareAndSwap(untouched, stopped) {
			return
		}
		outcome = context.Cause(s.parent) // its cancellation may still be on the way here
	}
	s.realize().cancel(outcome) // now, or a parent that ends later would seem to have been first
}

// realize returns the real context of a stoppable Scope, made at first need.
func (s *Scope) realize() *liveContext {
	for {
		old := s.live.Load()
		if old.ctx != nil {
			return old
		}
		ctx, cancel := context.WithCancelCause(s.parent)
		if old == stopped {
			cancel(nil)
		}
		if live := (&liveContext{ctx, cancel}); s.live.CompareAndSwap(old, live) {
			return live
		}
		cancel(nil)
	}
}

// followsParent reports whether s has nothing to say but what its parent does.
func (s *Scope) followsParent() bool {
	live := s.live.Load()
	return live == nil || live == untouched
}

// Deadline implements [context.Context].
func (s *Scope) Deadline() (time.Time, bool) { return s.parent.Deadline() }

// Done implements [context.Context].
func (s *Scope) Done() <-chan struct{} {
	if !s.stoppable() {
		return s.parent.Done()
	}
	return s.realize().ctx.Done()
}

// Err implements [context.Context].
func (s *Scope) Err() error {
	if s.followsParent() {
		return s.parent.Err()
	}
	return s.realize().ctx.Err()
}

// Value implements [context.Context].
func (s *Scope) Value(key any) any {
	switch key.(type) {
	case scopeKey:
		return s
	case handoffKey:
		return nil // a handoff reaches no further than the subscription that took it
	}
	if s.followsParent() {
		return s.parent.Value(key)
	}
	return s.realize().ctx.Value(key)
}

// Interruption returns why s has ended, or nil. No operator may recover from it.
func (s *Scope) Interruption() error {
	if s.Err() == nil {
		return nil
	}
	return context.Cause(s)
}

// runToEnd runs plan beyond the reach of scope's cancellation, and hands its outcome to then.
func runToEnd(scope *Scope, plan *Plan[struct{}], then Ender) {
	free := scope.child(false)
	free.parent, free.home = context.WithoutCancel(scope), nil
	plan.Attach(free, Sink[struct{}]{func(struct{}) bool { return true }, then}).Request(millrace.Unbounded)
}
