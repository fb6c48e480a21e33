package engine

import (
	"context"

	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/pool"
)

// BlockSketch is [Block] for a Mono. A call needs no subscription if it can start
// at once, and ctx has nothing to say about one.
func BlockSketch[T any](ctx context.Context, s Sketch[T]) (T, error) {
	if s.call == nil || !isPlain(ctx) {
		return Block(ctx, Build(s))
	}
	if s.on == nil {
		return callInPlace(ctx, s.call)
	}
	e := &errand[T]{call: s.call}
	if !e.start(ctx, s.on, e) {
		return Block(ctx, Build(s))
	}
	<-e.done
	return e.value, overrule(ctx, e.err)
}

func isPlain(ctx context.Context) bool {
	return ctx != nil && ctx.Err() == nil && ctx.Value(scopeKey{}) == nil && ctx.Value(settingsKey{}) == nil
}

func callInPlace[T any](ctx context.Context, c callable[T]) (value T, err error) {
	returned := false
	defer func() {
		if !returned {
			err = overrule(ctx, fault.Panic(recover()))
		}
	}()
	value, err = c.call(ctx)
	returned = true
	return value, overrule(ctx, err)
}

// An errand is one call on a pool, which somebody waits for.
type errand[T any] struct {
	errandTask
	call  callable[T]
	value T
}

type errandTask struct {
	task    pool.Task
	scope   Scope
	segment segment
	done    chan struct{}
	err     error
}

// start reports whether target had a free slot. So the task is never rejected,
// and need not leave a queue when ctx ends.
func (e *errandTask) start(ctx context.Context, target *pool.Target, job pool.Job) bool {
	if target.Shared != nil && target.Decorate == nil {
		target = target.Shared.In(pool.CurrentBubble())
	}
	e.scope.parent, e.scope.hooks, e.scope.home, e.scope.segment = ctx, defaultHooks, target, &e.segment
	e.task.Job = job
	e.done = make(chan struct{})
	return target.Offer(&e.task)
}

func (e *errand[T]) Run() {
	fault.Try(func() (err error) {
		e.value, err = e.call.call(&e.scope)
		return err
	}, e.Reject)
}

func (e *errandTask) Reject(err error) {
	e.err = err
	close(e.done)
}
