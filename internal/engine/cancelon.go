package engine

import (
	"context"
	"sync/atomic"

	"github.com/millrace-go/millrace/internal/pool"
)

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
		}, enderFunc(func(outcome error) {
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
	runToEnd(c.scope, SubscribeOn(cancel, c.target), enderFunc(func(rejection error) {
		if rejection != nil {
			c.scope.Report(rejection)
			c.Subscription.Cancel()
		}
	}))
}
