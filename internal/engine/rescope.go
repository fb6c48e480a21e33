package engine

import (
	"context"
	"sync"
)

// WithContext returns src, for one subscription, with ctx as the context of its
// stages. If ctx ends by itself, the stream fails with its cause.
func WithContext[T any](ctx context.Context, src *Plan[T]) *Plan[T] {
	return newCustom(Stage{Name: "Context", Upstream: src}, throughRelays|Single, func(scope *Scope, down Sink[T]) Subscription {
		r := &rescoped{ctx: ctx, down: down.Ender}
		ownEnd := ctx.Done() != scope.Done() // it may end by itself, or be cut off from scope's cancellation
		r.scope.extend(scope, ownEnd)
		r.scope.parent, r.scope.hooks = ctx, scope.hooks.withSettingsOf(ctx)
		if !ownEnd {
			return src.Attach(&r.scope, down)
		}
		r.up = src.Attach(&r.scope, Sink[T]{down.Next, r})
		return r
	})
}

type rescoped struct {
	scope Scope
	ctx   context.Context
	up    Subscription
	down  Ender

	mu      sync.Mutex
	unwatch func() bool
	ended   bool
}

func (r *rescoped) Request(n int64) {
	r.mu.Lock()
	if r.unwatch == nil && !r.ended {
		r.unwatch = context.AfterFunc(r.ctx, r.up.Cancel)
	}
	r.mu.Unlock()
	if r.ctx.Err() != nil {
		r.up.Cancel()
	} else {
		r.up.Request(n)
	}
}

func (r *rescoped) Cancel() {
	r.scope.stop(nil)
	r.up.Cancel()
}

func (r *rescoped) End(outcome error) {
	r.mu.Lock()
	if r.ended = true; r.unwatch != nil {
		r.unwatch()
	}
	r.mu.Unlock()
	defer r.scope.stop(nil)
	r.down.End(overrule(r.ctx, outcome))
}
