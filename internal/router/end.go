package router

import (
	"cmp"
	"context"

	"github.com/millrace-go/millrace/internal/queue"
	"github.com/millrace-go/millrace/internal/scope"
)

// watchEnd is not part of attaching, for the subscription may end at any moment,
// even before. It reports whether the Router is still wanted.
func (r *Router[T, K]) watchEnd() bool {
	source := r.in.Upstream()
	r.forget = r.Scope().AtEnd(func(outcome error) {
		defer r.Post(func() { r.conclude(outcome) })
		if outcome != nil && source != nil {
			source.Cancel() // the Router may be queued behind the very work that this stops
		}
	})
	if err := r.Scope().Interruption(); err != nil {
		r.Close(err)
	}
	return !r.Closed()
}

func (r *Router[T, K]) endOuter() {
	if r.outerEnded || r.announcer.busy {
		return
	}
	r.outerEnded = true
	if !r.Closed() {
		r.Scope().Hold()
	}
	r.outer.end(r.outcome)
	if r.over {
		r.conclude(nil) // for the branches that were sent after the consumer was done
	}
}

// finish lets go of the source once no branch takes elements, and closes the Router once
// it has nothing to account for. It reports whether it has.
func (r *Router[T, K]) finish() bool {
	r.giveUpDropped()
	if r.open > 0 {
		return false
	}
	r.in.Cancel()
	if r.held > 0 && (r.served > 0 || r.Scope().Discards() && !r.over) {
		return false
	}
	r.Close(nil)
	return true
}

// conclude gives up on the branches without a subscriber, now that the consumer is done.
func (r *Router[T, K]) conclude(outcome error) {
	r.over = true
	switch {
	case r.Closed():
	case outcome != nil:
		r.Close(scope.ErrCancelled)
	default:
		for b := range each[T, K](&r.branches) {
			if !b.claimed.Load() && (!b.ended || r.Scope().Discards()) {
				b.giveUp()
			}
		}
	}
}

func (r *Router[T, K]) shut(outcome error) {
	r.sealed, r.outcome = true, outcome
	if r.forget != nil {
		r.forget()
	}
	if r.stall.unwatch != nil {
		r.stall.unwatch()
	}
	r.pending = queue.FIFO[*Branch[T, K]]{}
	if !r.outerEnded { // that end may be heard before the last branch is discarded
		r.Scope().Hold()
	}
	defer r.Scope().Release()
	if r.outer.cancelled() && r.outerEnded && r.listening+r.served == 0 {
		r.Scope().Report(outcome)
	}
	r.endOuter()
	if outcome == nil {
		return
	}
	if !scope.IsFailure(outcome) {
		outcome = cmp.Or(r.Scope().Interruption(), context.Canceled)
	}
	r.abandonAll(outcome)
}

// abandonAll carries on if a callback below a branch calls Goexit.
func (r *Router[T, K]) abandonAll(outcome error) {
	defer func() {
		if r.branches.Len() > 0 {
			r.abandonAll(outcome)
		}
	}()
	for b := range each[T, K](&r.branches) {
		b.abandon(outcome)
	}
}
