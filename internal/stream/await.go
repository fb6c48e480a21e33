package stream

import (
	"context"
	"errors"

	"github.com/millrace-go/millrace"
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
	if err := w.Open(ctx, call, scope.Plain); err != nil {
		return err
	}
	sc := &w.Scope
	if call == toSlice {
		sc = Collecting(sc, plan)
	}
	w.trigger.up = plan.Attach(sc, To(next, w))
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
	const firstCapacity = 8
	var state struct {
		waiter   waiter
		elements []T
	}
	err := await(ctx, &state.waiter, toSlice, plan, func(v T) bool {
		if state.elements == nil {
			state.elements = make([]T, 0, firstCapacity)
		}
		state.elements = append(state.elements, v)
		state.waiter.ForgetCommits()
		return true
	})
	return state.elements, err
}

// ForEach calls fn with every element that reaches it, until fn fails.
func ForEach[T any](ctx context.Context, plan *Plan[T], fn func(T) error) error {
	w, canEnd := new(waiter), ctx != nil && ctx.Done() != nil
	return await(ctx, w, "ForEach", plan, func(v T) bool {
		w.ForgetCommits()
		err := fn(v)
		if err != nil && errors.Is(err, millrace.ErrSkip) {
			err = nil
		}
		if err != nil || canEnd && ctx.Err() != nil {
			w.verdict = err
			w.trigger.up.Cancel()
		}
		return true
	})
}
