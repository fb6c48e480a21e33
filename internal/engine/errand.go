package engine

import (
	"context"
	"sync"

	"github.com/millrace-go/millrace/internal/pool"
)

// An errand is one call on a pool, which somebody waits for. No user sees it, so it
// is reused, unless its channel belongs to a synctest bubble.
type errand[T any] struct {
	trip  trip
	call  callable[T]
	value T
}

// trip is the part of an errand that does not depend on the type.
type trip struct {
	ctx  errandContext
	task pool.Task
	done chan struct{}
	err  error

	probe    pool.Probe
	inBubble bool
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
		e.trip.task.Job = e
	}
	return e
}

func (e *errand[T]) retire[_ lazy]() {
	var none T
	e.call, e.value, e.trip.ctx, e.trip.err = nil, none, errandContext{}, nil
	if !e.trip.inBubble {
		spareErrands.Put(e)
	}
}

// start begins the call if target has a free slot, and reports whether it had. So the
// task is never rejected, and need not leave a queue when ctx ends.
func (t *trip) start(ctx context.Context, target *pool.Target) bool {
	bubble := t.probe.Bubble()
	if t.inBubble = bubble != 0; t.inBubble || t.done == nil {
		t.done = make(chan struct{}, 1)
	}
	if target.Shared != nil && target.Decorate == nil {
		target = target.Shared.In(bubble)
	}
	t.ctx = errandContext{ctx, target}
	return target.StartAlone(t.task.Job) || target.Offer(&t.task)
}

func (t *trip) End(err error) {
	t.err = err
	t.done <- struct{}{}
}

func (e *errand[T]) Run() {
	err := errUnwound
	defer finish(&e.trip, &err)
	e.value, err = e.call.call(&e.trip.ctx)
}

func (e *errand[T]) Reject(err error) { e.trip.End(err) }
