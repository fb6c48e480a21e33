package stream

import (
	"context"
	"errors"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/queue"
	"github.com/millrace-go/millrace/internal/scope"
)

// waiter is the root of a blocking call.
type waiter struct {
	scope.Waiter
	trigger trigger
	verdict error // the consumer's own reason to stop
}

func (w *waiter) End(outcome error) {
	if w.verdict != nil {
		outcome = w.Scope.Settle(w.verdict, outcome)
	}
	w.trigger.unwatchContext()
	w.Finish(outcome)
}

func await[T any](ctx context.Context, w *waiter, call string, plan *Plan[T], next func(T) bool) error {
	sc, err := w.open(ctx, call, plan)
	if err != nil {
		return err
	}
	return w.run(plan.Attach(sc, Receiver[T]{next, w}))
}

func (w *waiter) open(ctx context.Context, call string, plan meta.Node) (*scope.Scope, error) {
	if err := w.Open(ctx, call, scope.Plain); err != nil || call != toSlice {
		return &w.Scope, err
	}
	return Collecting(&w.Scope, plan), nil
}

func (w *waiter) run(up Subscription) error {
	w.trigger.up = up
	w.trigger.start(&w.Root, millrace.Unbounded)
	return w.Wait()
}

const toSlice = "ToSlice"

// Block returns the last element of plan, or ErrEmpty.
func Block[T any](ctx context.Context, plan *Plan[T]) (last T, err error) {
	found := false
	err = await(ctx, new(waiter), "Block", plan, func(v T) bool {
		last, found = v, true
		return true
	})
	if err == nil && !found {
		err = millrace.ErrEmpty
	}
	return last, err
}

// ToSlice returns the elements of plan; with an error, those that came before it.
func ToSlice[T any](ctx context.Context, plan *Plan[T]) ([]T, error) {
	var state struct {
		waiter   waiter
		elements []T
	}
	err := await(ctx, &state.waiter, toSlice, plan, func(v T) bool {
		state.elements = queue.Append(state.elements, v)
		state.waiter.ForgetCommits()
		return true
	})
	return state.elements, err
}

// ForEach calls fn with every element that reaches it, until fn fails.
func ForEach[T any](ctx context.Context, plan *Plan[T], fn func(T) error) error {
	if fn == nil {
		return fault.Missing("ForEach", "fn")
	}
	w, canEnd := new(waiter), ctx != nil && ctx.Done() != nil
	return await(ctx, w, "ForEach", plan, func(v T) bool {
		w.ForgetCommits()
		if err := fn(v); err != nil || canEnd && ctx.Err() != nil {
			w.stop(err)
		}
		return true
	})
}

// stop cancels the stream if the consumer has failed, or the context has ended.
func (w *waiter) stop(err error) {
	if errors.Is(err, millrace.ErrSkip) {
		err = nil
	}
	if err != nil || w.Context().Err() != nil {
		w.verdict = err
		w.trigger.up.Cancel()
	}
}
