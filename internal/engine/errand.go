package engine

import (
	"context"
	"sync"

	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/pool"
)

// An errand is one call on a pool, which somebody waits for. Errands are reused, so
// one holds no channel, which would tie it to a synctest bubble, and no user sees it.
type errand[T any] struct {
	trip  trip
	call  callable[T]
	value T
}

// trip is the part of an errand that does not depend on the type.
type trip struct {
	ctx  errandContext
	task pool.Task
	mu   sync.Mutex
	done sync.Cond
	err  error
}

// An errandContext stands in for the Scope of an errand, which only a function needs.
type errandContext struct {
	context.Context
	home *pool.Target
}

func (c *errandContext) scope() *Scope {
	s := new(struct {
		Scope
		own segment
	})
	s.parent, s.hooks, s.home, s.segment = c.Context, defaultHooks, c.home, &s.own
	return &s.Scope
}

// spareErrands holds errands of every type. One of another type is dropped.
var spareErrands sync.Pool

func spareErrand[T any]() *errand[T] {
	e, ok := spareErrands.Get().(*errand[T])
	if !ok {
		e = new(errand[T])
		e.trip.task.Job, e.trip.done.L = e, &e.trip.mu
	}
	return e
}

func (e *errand[T]) retire[_ lazy]() {
	var none T
	e.call, e.value, e.trip.ctx, e.trip.err = nil, none, errandContext{}, nil
	spareErrands.Put(e)
}

// run makes the call if target has a free slot, and reports whether it had. So the
// task is never rejected, and need not leave a queue when ctx ends.
func (t *trip) run(ctx context.Context, target *pool.Target) bool {
	if target.Shared != nil && target.Decorate == nil {
		target = target.Shared.In(pool.CurrentBubble())
	}
	t.ctx = errandContext{ctx, target}
	t.mu.Lock()
	defer t.mu.Unlock()
	accepted := target.Offer(&t.task)
	if accepted {
		t.done.Wait()
	}
	return accepted
}

func (t *trip) end(err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.err = err
	t.done.Signal()
}

func (e *errand[T]) Run() {
	fault.Try(func() (err error) {
		e.value, err = e.call.call(&e.trip.ctx)
		return err
	}, e.trip.end)
}

func (e *errand[T]) Reject(err error) { e.trip.end(err) }
