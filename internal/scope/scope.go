// Package scope is what a stage knows of the subscription below it: the context
// of its callbacks, the hooks, the scheduler, and who waits for its work.
//
// Invariants:
//   - Scopes form a tree. Stopping one ends all those that extend it.
//   - A stoppable Scope costs nothing until somebody listens to it. It is then
//     linked to its parent, so its owner must stop it when the stage ends.
package scope

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/millrace-go/millrace/internal/pool"
)

// A Scope is the context of a stage's callbacks. Stages embed theirs.
type Scope struct {
	ctx       context.Context       // has the values and the deadline, and may end from outside
	parent    *Scope                // the nearest stoppable ancestor
	state     atomic.Pointer[state] // nil unless it is stoppable
	hooks     *hooks
	waits     *waits
	scheduler *pool.Target
	depth     int32
}

// A Kind says what stopping a Scope does.
type Kind uint8

// The kinds of Scope.
const (
	Plain     Kind = iota // it cannot be stopped, and ends with its parent
	Stoppable             // stopping it cancels the context of its callbacks
	// Quiet is for the Cancel of a Mono. Stopping it interrupts the steps above, but leaves
	// alone a context that a value may still depend on. It need not be stopped at the end.
	Quiet
)

type scopeKey struct{}

// Of returns the Scope of the callback that was given ctx or an ancestor of it, or nil.
func Of(ctx context.Context) *Scope {
	s, _ := ctx.Value(scopeKey{}).(*Scope)
	return s
}

// Extend makes s, which is unused, a child of parent. A NoteCache compares all that it copies.
func (s *Scope) Extend(parent *Scope, kind Kind) {
	s.ctx, s.parent = parent.ctx, parent.nearestStoppable()
	s.hooks, s.waits, s.scheduler, s.depth = parent.hooks, parent.waits, parent.scheduler, parent.depth+1
	if kind != Plain {
		s.state.Store(&untouched[kind])
	}
}

// Child returns a new Scope that extends s.
func (s *Scope) Child(kind Kind) *Scope {
	child := new(Scope)
	child.Extend(s, kind)
	return child
}

// SetValues gives a new Scope the values of ctx, which must end when s does.
func (s *Scope) SetValues(ctx context.Context) { s.ctx, s.hooks = ctx, s.hooks.withSettingsOf(ctx) }

// Values returns the context that s has its values and its deadline from.
func (s *Scope) Values() context.Context { return s.ctx }

// SetDeadline gives a new Scope the deadline of ctx, which is otherwise its Values.
func (s *Scope) SetDeadline(ctx context.Context) { s.ctx = ctx }

// SetContext makes a new Scope follow ctx in place of its parent.
func (s *Scope) SetContext(ctx context.Context) {
	s.SetValues(ctx)
	s.parent = nil
	if outer, ok := ctx.(*Scope); ok {
		s.parent = outer.nearestAudible()
	}
}

// Uncancellable returns a child that does not end with s, and has no scheduler.
func (s *Scope) Uncancellable() *Scope {
	child := s.Child(Plain)
	child.ctx, child.parent, child.scheduler = context.WithoutCancel(s), nil, nil
	return child
}

// Depth returns how many scopes lie below s on one stack.
func (s *Scope) Depth() int { return int(s.depth) }

// ResetDepth notes that the stages of a new Scope run on a stack of their own.
func (s *Scope) ResetDepth() { s.depth = 0 }

func (s *Scope) nearestStoppable() *Scope {
	if s.state.Load() != nil {
		return s
	}
	return s.parent
}

// nearestAudible returns the stoppable Scope whose end callbacks see, or nil.
func (s *Scope) nearestAudible() *Scope {
	p := s.nearestStoppable()
	for p != nil && p.state.Load().quiet {
		p = p.parent
	}
	return p
}

// Deadline implements [context.Context].
func (s *Scope) Deadline() (time.Time, bool) { return s.ctx.Deadline() }

// Done implements [context.Context].
func (s *Scope) Done() <-chan struct{} {
	if p := s.nearestAudible(); p != nil {
		return p.realize().doneChan()
	}
	return s.ctx.Done()
}

// Err implements [context.Context].
func (s *Scope) Err() error {
	p := s.nearestAudible()
	if p == nil {
		return s.ctx.Err()
	}
	if !p.Ended() {
		return nil
	}
	st := p.realize()
	if !st.stopped.Load() {
		st.mark(newEnding(p.reason()))
	}
	return st.ending.err
}

// Value implements [context.Context].
func (s *Scope) Value(key any) any {
	switch key.(type) {
	case scopeKey:
		return s
	case handoffKey:
		return nil // a handoff reaches no further than the subscription that took it
	}
	if p := s.nearestAudible(); p != nil {
		if st := p.state.Load(); st.stopped.Load() {
			if holder := p.realize().ending.causeHolder(); holder.Value(key) != nil {
				return holder.Value(key)
			}
		}
	}
	return s.ctx.Value(key)
}

// AfterFunc lets package context derive children with no goroutine.
func (s *Scope) AfterFunc(f func()) (stop func() bool) {
	p := s.nearestAudible()
	if p == nil {
		return context.AfterFunc(s.ctx, f)
	}
	l := &Listener{Owner: childContext(f)}
	if !p.realize().add(l) {
		go f()
	}
	return l.Remove
}

// String describes s as package context describes its own.
func (s *Scope) String() string { return Describe(s.ctx) + ".WithSubscription" }

// Describe prints ctx without reading its fields, which other goroutines may be changing.
func Describe(ctx context.Context) string {
	if named, ok := ctx.(fmt.Stringer); ok {
		return named.String()
	}
	return fmt.Sprintf("%T", ctx)
}

// Outliving returns a child that ends with other, and not with s.
func (s *Scope) Outliving(other *Scope) *Scope {
	child := s.Child(Plain)
	child.ctx, child.parent = other.ctx, other.nearestStoppable()
	return child
}
