package stages

import (
	"sync/atomic"

	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/pool"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/stream"
)

// CancelOn returns the Plan that cancels src on target or, if that refuses, in place.
func CancelOn[T any](src *stream.Plan[T], target *pool.Target) *stream.Plan[T] {
	stage := meta.Stage{Name: "CancelOn", Upstream: src, Scheduler: target, Keeps: meta.Detached | meta.Single | meta.Streams}
	return stream.Wire(stage, func(sc *scope.Scope, down stream.Receiver[T]) stream.Subscription {
		c := &remoteCancel{scope: sc, target: target}
		c.Subscription = src.Attach(sc, stream.To(func(v T) bool {
			if c.over.Load() {
				sc.Discard(v)
				return true
			}
			return down.Next(v)
		}, scope.EnderFunc(func(outcome error) {
			if c.over.Swap(true) && outcome == nil {
				outcome = scope.ErrCancelled // elements may have been discarded
			}
			down.End(outcome)
		})))
		return c
	})
}

type remoteCancel struct {
	stream.Subscription
	scope  *scope.Scope
	target *pool.Target
	over   atomic.Bool
}

func (c *remoteCancel) Cancel() {
	if c.over.Swap(true) {
		return
	}
	stream.RunOn(c.scope.Uncancellable(), c.target, func(rejection error) {
		c.scope.Report(rejection)
		c.Subscription.Cancel()
	})
}
