package engine

import (
	"sync/atomic"

	"github.com/millrace-go/millrace/internal/pool"
)

// A singleHop is PublishOn for a Single upstream. That needs no queue and no
// gate: demand passes straight through, and one task carries value and end.
type singleHop[T any] struct {
	task      pool.Task
	scope     Scope // for the upstream
	segment   segment
	target    *pool.Target
	up        Subscription
	down      Sink[T]
	outcome   error
	queued    atomic.Bool // whoever clears it delivers
	cancelled atomic.Bool
	has       bool
	value     T
}

func attachSingleHop[T any](scope *Scope, src *Plan[T], down Sink[T], target *pool.Target) Subscription {
	h := &singleHop[T]{target: target, down: down}
	h.task.Job, h.segment.run = h, scope.segment.run
	h.scope.extend(scope, false)
	h.scope.segment = &h.segment
	scope.feedFrom(target)
	h.up = src.Attach(&h.scope, Sink[T]{func(v T) bool {
		h.value, h.has = v, true
		return true
	}, h})
	return h
}

func (h *singleHop[T]) Request(n int64) { h.up.Request(n) }

func (h *singleHop[T]) Cancel() {
	h.cancelled.Store(true)
	h.up.Cancel()
	if h.queued.Load() {
		h.target.Withdraw(&h.task)
		h.Reject(ErrCancelled)
	}
}

func (h *singleHop[T]) End(outcome error) {
	h.outcome = outcome
	if h.queued.Store(true); h.cancelled.Load() {
		h.Reject(ErrCancelled)
	} else if err := h.scope.submit(h.target, &h.task); err != nil {
		h.Reject(err)
	}
}

func (h *singleHop[T]) Run() {
	if h.cancelled.Load() {
		h.Reject(ErrCancelled)
	} else if h.queued.CompareAndSwap(true, false) {
		outcome := errUnwound
		defer finish(h.down.Ender, &outcome)
		if h.has {
			h.down.Next(h.value)
		}
		outcome = h.outcome
	}
}

func (h *singleHop[T]) Reject(err error) {
	if !h.queued.CompareAndSwap(true, false) {
		return
	}
	defer h.down.End(err)
	if h.scope.Report(h.outcome); h.has {
		h.scope.Discard(h.value)
	}
}
