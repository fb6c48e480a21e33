package engine

import (
	"context"
	"iter"
)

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
	defer close(p.elements)
	p.waiter.End(outcome)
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
