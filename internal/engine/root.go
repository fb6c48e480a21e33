package engine

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
)

// root is the bottom of a subscription, whatever consumes it.
//
// Until start, requests and cancellation are only noted. So no signal comes
// while the consumer is still being set up.
type root struct {
	scope   Scope
	segment segment
	run     run
	work    work
	up      Subscription
	early   atomic.Int64 // the demand so far, or one of the two states below
	unwatch func() bool
}

const (
	started        = -1
	cancelledEarly = -2
)

func (r *root) init(ctx context.Context, stoppable bool, owner interface{ idle() }) {
	r.segment.run, r.work.owner = &r.run, owner
	s := &r.scope
	s.setParent(ctx, stoppable)
	s.waiter, s.segment = &r.work, &r.segment
	s.hooks = defaultHooks.withSettingsOf(ctx)
}

// start lets the stream run, with n more than was requested so far.
func (r *root) start(n int64) {
	if ctx := r.scope.parent; ctx.Err() != nil {
		r.cancel()
	} else if ctx.Done() != nil {
		r.unwatch = context.AfterFunc(ctx, r.cancel)
	}
	if early := r.early.Swap(started); early == cancelledEarly {
		r.up.Cancel()
	} else {
		r.up.Request(Plus(early, n))
	}
}

func (r *root) request(n int64) {
	for {
		switch early := r.early.Load(); {
		case early == started:
			r.up.Request(n)
			return
		case early == cancelledEarly, r.early.CompareAndSwap(early, Plus(early, n)):
			return
		}
	}
}

func (r *root) cancel() {
	r.scope.stop(nil)
	for {
		switch early := r.early.Load(); {
		case early == started:
			r.up.Cancel()
			return
		case r.early.CompareAndSwap(early, cancelledEarly):
			return
		}
	}
}

// conclude stops watching the context, and returns what the consumer must be told.
func (r *root) conclude(outcome error) error {
	if r.unwatch != nil {
		r.unwatch()
	}
	return overrule(r.scope.parent, outcome)
}

// overrule returns the cause of ctx, if that has ended, together with any other error.
func overrule(ctx context.Context, outcome error) error {
	if ctx.Err() == nil {
		return outcome
	}
	cause := context.Cause(ctx)
	switch {
	case IsFailure(outcome) && errors.Is(outcome, cause):
		return outcome
	case outcome == nil, echoes(ctx, outcome):
		return cause
	}
	return fmt.Errorf("%w: %w", cause, outcome)
}
