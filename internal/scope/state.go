package scope

import (
	"context"
	"sync"
	"sync/atomic"
)

// state is the cancellation of one stoppable Scope.
//
// Stopping has two phases. First the whole subtree is marked, which runs no
// callback. Only then are the listeners told, so each finds every Scope ended.
type state struct {
	real    bool // it is none of the shared ones below
	quiet   bool
	linked  bool // its ancestors mark it, so Ended need not look at them
	stopped atomic.Bool
	flags   atomic.Uint32

	mu          sync.Mutex
	done        atomic.Value // a chan struct{}, made at first need
	err, cause  error
	holder      context.Context
	first, last *Listener
	parentLink  Listener
	moreLinks   []*Listener // past quiet ancestors
}

// The states that need no allocation.
var (
	untouched                 = [...]state{Quiet: {quiet: true}}
	stoppedLoud, stoppedQuiet = newStopped(false), newStopped(true)
)

func newStopped(quiet bool) *state {
	st := &state{quiet: quiet}
	st.stopped.Store(true)
	return st
}

func stoppedUntouched(quiet bool) *state {
	if quiet {
		return stoppedQuiet
	}
	return stoppedLoud
}

// A Listener is a place in the list of those who wait for a Scope to end.
type Listener struct {
	Owner interface{ Interrupt() }

	child  *state // in place of Owner, for a child Scope
	cancel func() // in place of Owner, for a child context

	list       *state
	listed     bool
	prev, next *Listener
	unwatch    func() bool // set if it waits for a context from outside
}

// InterruptFunc is a function as the Owner of a Listener.
type InterruptFunc func()

// Interrupt calls f.
func (f InterruptFunc) Interrupt() { f() }

// Remove ends the wait, and reports whether that came before the interruption.
func (l *Listener) Remove() bool {
	if l.list == nil {
		return l.unwatch != nil && l.unwatch()
	}
	l.list.mu.Lock()
	defer l.list.mu.Unlock()
	return l.list.remove(l)
}

func (st *state) add(l *Listener) bool {
	st.mu.Lock()
	defer st.mu.Unlock()
	if st.stopped.Load() {
		return false
	}
	l.list, l.listed, l.prev = st, true, st.last
	if st.last == nil {
		st.first = l
	} else {
		st.last.next = l
	}
	st.last = l
	return true
}

func (st *state) remove(l *Listener) bool {
	if !l.listed {
		return false
	}
	if l.prev == nil {
		st.first = l.next
	} else {
		l.prev.next = l.next
	}
	if l.next == nil {
		st.last = l.prev
	} else {
		l.next.prev = l.prev
	}
	l.prev, l.next, l.listed = nil, nil, false
	return true
}

// link makes the ancestors of s stop st, which is not shared yet.
func (st *state) link(s *Scope) {
	st.linked = true
	ended := false
	func() {
		st.mu.Lock() // an ancestor that stops meanwhile must find all the links
		defer st.mu.Unlock()
		l := &st.parentLink
		for p := s.parent; p != nil; p = p.parent {
			above := p.realize()
			l.child = st
			if ended = !above.add(l); ended || !above.quiet {
				return
			}
			l = new(Listener)
			st.moreLinks = append(st.moreLinks, l)
		}
		if ctx := s.ctx; ctx.Done() != nil {
			ended = ctx.Err() != nil
			l.unwatch = context.AfterFunc(ctx, func() { st.stop(ctx.Err(), context.Cause(ctx)) })
		}
	}()
	if ended {
		st.stop(s.reason())
	}
}

func (st *state) unlink() {
	st.parentLink.Remove()
	for _, l := range st.moreLinks {
		l.Remove()
	}
}

func (st *state) stop(err, cause error) {
	st.mark(err, cause)
	st.notify()
}

func (st *state) mark(err, cause error) {
	st.mu.Lock()
	if st.stopped.Load() {
		st.mu.Unlock()
		return
	}
	st.err, st.cause = err, cause
	st.stopped.Store(true)
	if done, ok := st.done.Load().(chan struct{}); ok {
		close(done)
	}
	var children []*Listener
	for l := st.first; l != nil; {
		next := l.next
		if l.child != nil || l.cancel != nil && st.remove(l) {
			children = append(children, l)
		}
		l = next
	}
	st.mu.Unlock()
	for _, l := range children {
		if l.child != nil {
			l.child.mark(err, cause)
		} else {
			l.cancel()
		}
	}
}

// notify carries on if a callback behind a listener calls Goexit.
func (st *state) notify() {
	returned := false
	defer func() {
		if !returned {
			st.notify()
		}
	}()
	for l := st.pop(); l != nil; l = st.pop() {
		if l.child != nil {
			l.child.stop(st.err, st.cause)
		} else {
			l.Owner.Interrupt()
		}
	}
	st.unlink()
	returned = true
}

func (st *state) pop() *Listener {
	st.mu.Lock()
	defer st.mu.Unlock()
	l := st.first
	if l != nil {
		st.remove(l)
	}
	return l
}

func (st *state) doneChan() <-chan struct{} {
	if done, ok := st.done.Load().(chan struct{}); ok {
		return done
	}
	st.mu.Lock()
	defer st.mu.Unlock()
	done, ok := st.done.Load().(chan struct{})
	if !ok {
		done = make(chan struct{})
		if st.stopped.Load() {
			close(done)
		}
		st.done.Store(done)
	}
	return done
}

// causeHolder returns a standard context with the cause of st, which has stopped.
// That is the only place where context.Cause looks.
func (st *state) causeHolder() context.Context {
	st.mu.Lock()
	defer st.mu.Unlock()
	if st.holder == nil {
		holder, cancel := context.WithCancelCause(context.Background())
		cancel(st.cause)
		st.holder = holder
	}
	return st.holder
}
