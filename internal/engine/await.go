package engine

import (
	"context"
	"sync"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
)

// waiter is the root of a call that returns only when its stream has ended and
// every callback has returned.
type waiter struct {
	root
	outcome error
	verdict error // the consumer's own reason to stop
	done    sync.WaitGroup
	waiting bool
}

// open prepares w, or returns why the call cannot be made.
func (w *waiter) open(ctx context.Context, call string, stoppable bool) error {
	if ctx == nil {
		return fault.Check(call).Given("ctx", false).Err
	}
	w.init(ctx, stoppable, w)
	return w.scope.blockIn(ctx, call)
}

func (w *waiter) End(outcome error) {
	if w.verdict != nil {
		w.scope.Report(outcome)
		outcome = w.verdict
	}
	defer w.work.release()
	w.outcome = w.conclude(outcome)
	w.sayFarewell(w.outcome)
}

func (w *waiter) idle() {
	if w.waiting {
		w.done.Done()
	}
}

func (w *waiter) wait() error {
	if w.work.tryHold() {
		w.waiting = true
		w.done.Add(1)
		w.work.release()
		w.done.Wait()
	}
	return w.outcome
}

func await[T any](ctx context.Context, w *waiter, call string, plan *Plan[T], next func(T) bool) error {
	if err := w.open(ctx, call, false); err != nil {
		return err
	}
	w.up = plan.Attach(&w.scope, Sink[T]{next, w})
	w.start(millrace.Unbounded)
	return w.wait()
}

// Block returns the last element of plan, or ErrEmpty.
func Block[T any](ctx context.Context, plan *Plan[T]) (T, error) {
	b := new(struct {
		waiter
		value T
		found bool
	})
	err := await(ctx, &b.waiter, "Block", plan, func(v T) bool {
		b.value, b.found = v, true
		return true
	})
	if err == nil && !b.found {
		err = millrace.ErrEmpty
	}
	return b.value, err
}

// ToSlice returns the elements of plan; with an error, those that came before it.
func ToSlice[T any](ctx context.Context, plan *Plan[T]) ([]T, error) {
	var elements []T
	err := await(ctx, new(waiter), "ToSlice", plan, func(v T) bool {
		elements = append(elements, v)
		return true
	})
	return elements, err
}

// ForEach calls fn with every element that reaches it, until fn fails.
func ForEach[T any](ctx context.Context, plan *Plan[T], fn func(T) error) error {
	w, canEnd := new(waiter), ctx != nil && ctx.Done() != nil
	return await(ctx, w, "ForEach", plan, func(v T) bool {
		if err := fn(v); err != nil || canEnd && ctx.Err() != nil {
			w.verdict = err
			w.up.Cancel()
		}
		return true
	})
}
