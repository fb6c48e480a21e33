package engine

import "errors"

// A Releaser gives back what one subscription has held.
type Releaser interface {
	// Release must not panic. It ends done with its own error, at once or later.
	Release(scope *Scope, outcome error, done Ender)
}

// AttachLeased attaches src, and calls releaser once src has ended and every callback
// in it has really returned, even one that a Timeout gave up on. That is before the
// end is passed on if it can be, and then the error of the release is added to the
// outcome. Otherwise that error goes to the hook.
func AttachLeased[T any](scope *Scope, src *Plan[T], down Sink[T], releaser Releaser) Subscription {
	l := newLease(scope, down.Ender, releaser)
	return src.Attach(&l.above.scope, Sink[T]{down.Next, l})
}

type lease struct {
	work     work
	above    hookedScope
	parent   *Scope
	down     Ender
	releaser Releaser
	outcome  error
	patience *patience // nil unless its release is a stream
}

func newLease(scope *Scope, down Ender, releaser Releaser) *lease {
	l := &lease{parent: scope, down: down, releaser: releaser}
	l.above.extend(scope, false)
	l.work.owner, l.above.own.lease = l, l
	scope.holdLease()
	return l
}

func (l *lease) End(outcome error) {
	outcome = l.parent.asCancelled(outcome)
	if l.outcome = outcome; l.work.drop() {
		l.releaser.Release(l.parent, outcome, (*releasedInTime)(l))
	} else {
		l.down.End(outcome)
	}
}

type releasedInTime lease

func (l *releasedInTime) End(err error) {
	outcome := l.outcome
	defer func() { l.down.End(outcome) }()
	defer l.parent.releaseLease()
	switch {
	case outcome == nil:
		outcome = err
	case !IsFailure(outcome):
		l.parent.Report(err)
	case err != nil:
		outcome = errors.Join(outcome, err)
	}
}

func (l *lease) idle() {
	awaited := l.parent.waiter.tryHold() // too late if a Timeout gave up on the last callback
	scope := l.parent
	if !awaited { // a Hold in the release must not wake a waiter that has finished
		scope = scope.child(false)
		scope.waiter = &work{owner: idleFunc(nil)}
	}
	l.releaser.Release(scope, l.outcome, enderFunc(func(err error) {
		if awaited {
			defer l.parent.waiter.release()
		}
		defer l.parent.Report(err)
		l.parent.releaseLease()
	}))
}
