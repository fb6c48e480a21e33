package stages

import (
	"context"
	"sync"

	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/single"
	"github.com/millrace-go/millrace/internal/stream"
)

// A ContextWriter is the function of a ContextWrite.
type ContextWriter[T any] func(context.Context) context.Context

// Make implements single.Factory.
func (fn ContextWriter[T]) Make(sc *scope.Scope, src *single.Node[T]) (*single.Node[T], *scope.Scope) {
	ctx, above, err := fn.write(sc)
	switch {
	case err != nil:
		return single.Ended[T](err), sc
	case above != nil:
		return src, above
	}
	return stream.ToNode(stream.MarkSingle(withOwnEnd(ctx, stream.FromNode(src)))), sc
}

// ContextWrite returns src with the context that fn makes for its stages. If that
// ends by itself, the stream fails with its cause.
func ContextWrite[T any](src *stream.Plan[T], fn ContextWriter[T]) *stream.Plan[T] {
	stage := meta.Stage{Name: "ContextWrite", Upstream: src}
	return Lazy(stage, func(sc *scope.Scope) (*stream.Plan[T], error) {
		ctx, above, err := fn.write(sc)
		switch {
		case err != nil:
			return nil, err
		case above == nil:
			return withOwnEnd(ctx, src), nil
		}
		return stream.Wire(contextStage(src), func(sc *scope.Scope, down stream.Receiver[T]) stream.Subscription {
			sc = sc.Child(scope.Plain)
			sc.SetValues(ctx)
			return src.Attach(sc, down)
		}), nil
	}).WithFacts(stage.Derive(meta.Detached | meta.Streams))
}

// write returns the Scope for the stages above, unless the context may end by itself or is
// cut off from the cancellation of sc.
func (fn ContextWriter[T]) write(sc *scope.Scope) (ctx context.Context, above *scope.Scope, err error) {
	switch ctx = fn(sc); {
	case ctx == nil:
		return nil, nil, fault.Check("ContextWrite").Given("the result of fn", false).Err
	case ctx.Done() == sc.Done():
		above = sc.Child(scope.Plain)
		above.SetValues(ctx)
	}
	return ctx, above, nil
}

func contextStage(src meta.Node) meta.Stage {
	return meta.Stage{Name: "Context", Upstream: src, Internal: true, Keeps: meta.Inline | meta.Detached | meta.Single}
}

func withOwnEnd[T any](ctx context.Context, src *stream.Plan[T]) *stream.Plan[T] {
	plan := stream.Wire(contextStage(src), func(sc *scope.Scope, down stream.Receiver[T]) stream.Subscription {
		r := &rescoped{ctx: ctx, below: sc, facts: src.Facts(), down: down.Ender}
		r.above = sc.WithNote(scope.Stoppable, &scope.Outside{Context: ctx, Below: sc})
		r.above.SetContext(ctx)
		r.up = src.Attach(r.above, stream.To(down.Next, r))
		return r
	})
	return NotingCommits(plan, func(error) bool { return ctx.Err() != nil })
}

type rescoped struct {
	ctx          context.Context
	above, below *scope.Scope
	facts        meta.Facts
	up           stream.Subscription
	down         scope.Ender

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
	defer r.up.Cancel()
	r.above.Stop(nil)
}

func (r *rescoped) End(outcome error) {
	r.mu.Lock()
	r.ended = true
	if r.unwatch != nil {
		r.unwatch()
	}
	r.mu.Unlock()
	defer r.above.Stop(nil)
	if r.ctx.Err() == nil {
		r.down.End(outcome)
	} else {
		endWherePinned(r.below, r.facts, r.down, scope.Overrule(r.ctx, outcome))
	}
}

// endWherePinned passes on an end that a stage has made of a cancellation. That may have
// come back on any goroutine, while the stages below are promised a scheduler.
func endWherePinned(sc *scope.Scope, upstream meta.Facts, down scope.Ender, outcome error) {
	if !upstream.Is(meta.Pinned) || sc.Ended() {
		down.End(outcome)
		return
	}
	stream.RunOn(sc, sc.SchedulerBelow(upstream), func(interruption error) {
		if interruption != nil {
			outcome = sc.Settle(interruption, outcome)
		}
		down.End(outcome)
	})
}
