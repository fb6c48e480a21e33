package engine

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/pool"
)

// runToEnd runs plan beyond the reach of scope's cancellation, and hands its outcome to then.
func runToEnd(scope *Scope, plan *Plan[struct{}], then func(error)) {
	free := scope.child(false)
	free.parent, free.home = context.WithoutCancel(scope), nil
	plan.Attach(free, Sink[struct{}]{func(struct{}) bool { return true }, afterwards(then)}).Request(millrace.Unbounded)
}

type afterwards func(outcome error)

func (f afterwards) End(outcome error) { f(outcome) }

// LeasedWhen is [Leased] with a release that is itself a stream. That runs to its
// end under a live context, and its error is added to the outcome.
func LeasedWhen[T any](src *Plan[T], release func(outcome error) *Plan[struct{}]) *Plan[T] {
	return Wire(Stage{Name: "Lease", Upstream: src}, func(scope *Scope, down Sink[T]) Subscription {
		l := &streamLease{parent: scope, down: down.Ender, release: release}
		l.work.owner = l
		scope.holdLease()
		return src.Attach(scope.withHooks(func(h *hooks) { h.lease = &l.work }), Sink[T]{down.Next, l})
	})
}

type streamLease struct {
	work    work
	parent  *Scope
	down    Ender
	release func(error) *Plan[struct{}]
	outcome error
}

func (l *streamLease) End(outcome error) {
	outcome = l.parent.asCancelled(outcome)
	if l.outcome = outcome; !l.work.drop() {
		l.down.End(outcome)
		return
	}
	l.settle(func(err error) {
		switch {
		case outcome == nil:
			outcome = err
		case !IsFailure(outcome):
			l.parent.Report(err)
		case err != nil:
			outcome = errors.Join(outcome, err)
		}
		l.down.End(outcome)
	})
}

func (l *streamLease) idle() {
	awaited := l.parent.waiter.tryHold() // too late if a Timeout gave up on the last callback
	l.settle(func(err error) {
		if l.parent.Report(err); awaited {
			l.parent.waiter.release()
		}
	})
}

func (l *streamLease) settle(then func(error)) {
	runToEnd(l.parent, l.release(l.outcome), func(err error) {
		defer then(err)
		l.parent.releaseLease()
	})
}

// WithSalvage returns a Scope in which a discarded element of type T goes to
// keep, and to no other hook. Several goroutines may call keep at once.
func (s *Scope) WithSalvage[T any](keep func(T)) *Scope {
	return s.withHooks(func(h *hooks) {
		h.discard = func(element any) {
			if wanted, ok := element.(T); ok {
				keep(wanted)
			} else {
				s.Discard(element)
			}
		}
	})
}

// CancelOn returns the Plan that cancels src on target or, if that refuses, in place.
func CancelOn[T any](src *Plan[T], target *pool.Target) *Plan[T] {
	stage := Stage{Name: "CancelOn", Upstream: src, Scheduler: target}
	return newCustom(stage, Detached|Single, func(scope *Scope, down Sink[T]) Subscription {
		c := &farCancel{scope: scope, target: target}
		c.Subscription = src.Attach(scope, Sink[T]{func(v T) bool {
			if c.over.Load() {
				scope.Discard(v)
				return true
			}
			return down.Next(v)
		}, afterwards(func(outcome error) {
			if c.over.Swap(true) && outcome == nil {
				outcome = ErrCancelled // elements may have been discarded
			}
			down.End(outcome)
		})})
		return c
	})
}

type farCancel struct {
	Subscription
	scope  *Scope
	target *pool.Target
	over   atomic.Bool
}

func (c *farCancel) Cancel() {
	if c.over.Swap(true) {
		return
	}
	cancel := Func(func(context.Context) (struct{}, error) {
		c.Subscription.Cancel()
		return struct{}{}, nil
	})
	runToEnd(c.scope, SubscribeOn(cancel, c.target), func(rejection error) {
		if rejection != nil {
			c.scope.Report(rejection)
			c.Subscription.Cancel()
		}
	})
}
