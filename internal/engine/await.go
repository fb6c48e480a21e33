package engine

import (
	"context"
	"iter"
	"sync"

	"github.com/millrace-go/millrace"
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
	w.init(ctx, stoppable, w)
	return w.scope.blockIn(ctx, call)
}

func (w *waiter) End(outcome error) {
	if w.verdict != nil {
		w.scope.Report(outcome)
		outcome = w.verdict
	}
	w.outcome = w.conclude(outcome)
	w.work.release()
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
	if plan.Is(computed) && isPlain(ctx) {
		value, err := compute(plan)
		return value, overrule(ctx, err)
	}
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

// isPlain reports whether ctx is live, and has nothing to say about a subscription.
func isPlain(ctx context.Context) bool {
	return ctx.Err() == nil && ctx.Value(scopeKey{}) == nil && ctx.Value(settingsKey{}) == nil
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
	w, canEnd := new(waiter), ctx.Done() != nil
	return await(ctx, w, "ForEach", plan, func(v T) bool {
		if err := fn(v); err != nil || canEnd && ctx.Err() != nil {
			w.verdict = err
			w.up.Cancel()
		}
		return true
	})
}

// seqWindow is how far Seq reads ahead of a stream that ends in a hop.
const seqWindow = 64

// Seq returns the elements of plan, and then its error, on the caller's goroutine.
func Seq[T any](ctx context.Context, plan *Plan[T]) iter.Seq2[T, error] {
	window := 1
	if plan.Is(Detached) && !plan.Is(Accounted) {
		window = seqWindow
	} else if plan.Is(Blocking) && !plan.Is(Inline) && !plan.Is(Detached) {
		plan = Detach(plan) // or the loop could be stuck in a source while elements wait
	}
	return func(yield func(T, error) bool) {
		var none T
		p := &puller[T]{elements: make(chan T, window)}
		if err := p.open(ctx, "Seq", true); err != nil {
			yield(none, err)
			return
		}
		p.up = plan.Attach(&p.scope, Sink[T]{func(v T) bool { p.elements <- v; return true }, p})
		if err := p.pull(window, yield); err != nil {
			yield(none, err)
		}
	}
}

type puller[T any] struct {
	waiter
	elements chan T // never full, because demand bounds it
}

func (p *puller[T]) End(outcome error) {
	p.waiter.End(outcome)
	close(p.elements)
}

// pull returns the error that the loop has yet to see.
func (p *puller[T]) pull(window int, yield func(T, error) bool) (err error) {
	left := true // by break, return or panic
	defer func() {
		p.cancel()
		if outcome := p.wait(); left {
			p.scope.Report(outcome)
		} else {
			err = overrule(p.scope.parent, outcome)
		}
	}()
	p.start(int64(window))
	refill, used := window-window/4, 0
	for v := range p.elements {
		if !yield(v, nil) {
			return nil
		}
		if p.scope.parent.Err() != nil {
			break
		}
		if used++; used == refill {
			used = 0
			p.up.Request(int64(refill))
		}
	}
	left = false
	return nil
}
