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
	hasDone     atomic.Bool
	done        chan struct{} // made at first need
	ending      *ending
	first, last *Listener
	link        link
}

// A link is the place of a state in the list of an ancestor.
type link struct {
	Listener
	next *link // past a quiet ancestor
}

// An ending is why a Scope has stopped.
type ending struct {
	err, cause error
	once       sync.Once
	holder     context.Context
}

var plainEnding = &ending{err: context.Canceled, cause: context.Canceled}

func newEnding(err, cause error) *ending {
	if err == context.Canceled && cause == context.Canceled { //nolint:errorlint // a wrapped one must be kept
		return plainEnding
	}
	return &ending{err: err, cause: cause}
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

	list       *state
	prev, next *Listener
}

// These stand in for the Owner of a Listener.
type (
	childState   state       // of a child Scope
	childContext func()      // cancels a child context
	outsideWatch func() bool // ends the wait for a context from outside
)

func (c *childState) Interrupt()  { (*state)(c).notify() }
func (c childContext) Interrupt() { c() }
func (outsideWatch) Interrupt()   {}

// InterruptFunc is a function as the Owner of a Listener.
type InterruptFunc func()

// Interrupt calls f.
func (f InterruptFunc) Interrupt() { f() }

// Remove ends the wait, and reports whether that came before the interruption.
func (l *Listener) Remove() bool {
	if l.list == nil {
		unwatch, watches := l.Owner.(outsideWatch)
		return watches && unwatch()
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
	l.list, l.prev = st, st.last
	if st.last == nil {
		st.first = l
	} else {
		st.last.next = l
	}
	st.last = l
	return true
}

func (st *state) remove(l *Listener) bool {
	if l.prev == nil && st.first != l {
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
	l.prev, l.next = nil, nil
	return true
}

// linkTo makes the ancestors of s stop st, which is not shared yet.
func (st *state) linkTo(s *Scope) {
	st.linked = true
	ended := false
	func() {
		st.mu.Lock() // an ancestor that stops meanwhile must find all the links
		defer st.mu.Unlock()
		l := &st.link
		for p := s.parent; p != nil; p = p.parent {
			above := p.realize()
			l.Owner = (*childState)(st)
			if ended = !above.add(&l.Listener); ended || !above.quiet {
				return
			}
			l.next = new(link)
			l = l.next
		}
		if ctx := s.ctx; ctx.Done() != nil {
			ended = ctx.Err() != nil
			l.Owner = outsideWatch(context.AfterFunc(ctx, func() { st.stop(ctx.Err(), context.Cause(ctx)) }))
		}
	}()
	if ended {
		st.stop(s.reason())
	}
}

func (st *state) unlink() {
	for l := &st.link; l != nil; l = l.next {
		l.Remove()
	}
}

func (st *state) stop(err, cause error) {
	if st.mark(newEnding(err, cause)) {
		st.notify()
	} else {
		st.unlink()
	}
}

// mark reports whether there are listeners to notify.
func (st *state) mark(why *ending) (listened bool) {
	st.mu.Lock()
	listened = st.first != nil
	if st.stopped.Load() {
		st.mu.Unlock()
		return listened
	}
	st.ending = why
	st.stopped.Store(true)
	if st.done != nil {
		close(st.done)
	}
	var children []interface{ Interrupt() }
	for l := st.first; l != nil; {
		next := l.next
		switch l.Owner.(type) {
		case *childState:
			children = append(children, l.Owner)
		case childContext:
			st.remove(l)
			children = append(children, l.Owner)
		}
		l = next
	}
	st.mu.Unlock()
	for _, owner := range children {
		if child, ok := owner.(*childState); ok {
			(*state)(child).mark(why)
		} else {
			owner.Interrupt()
		}
	}
	return listened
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
		if child, ok := l.Owner.(*childState); ok {
			(*state)(child).mark(st.ending) // another goroutine may still be on its way there
		}
		l.Owner.Interrupt()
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
	if st.hasDone.Load() {
		return st.done
	}
	st.mu.Lock()
	defer st.mu.Unlock()
	if st.done == nil {
		st.done = make(chan struct{})
		if st.stopped.Load() {
			close(st.done)
		}
		st.hasDone.Store(true)
	}
	return st.done
}

// causeHolder returns a standard context with the cause. That is the only place where context.Cause looks.
func (e *ending) causeHolder() context.Context {
	e.once.Do(func() {
		holder, cancel := context.WithCancelCause(context.Background())
		cancel(e.cause)
		e.holder = holder
	})
	return e.holder
}
