package engine

import (
	"context"
	"iter"
	"sync/atomic"

	"github.com/millrace-go/millrace/internal/queue"
)

// seqWindow is how far Seq reads ahead of a stream that ends in a hop.
const seqWindow = 64

// Seq returns the elements of plan, and then its error, on the caller's goroutine.
func Seq[T any](ctx context.Context, plan *Plan[T]) iter.Seq2[T, error] {
	window := 1
	if (plan.Is(Detached) || plan.Is(prefetched)) && !plan.Is(Accounted) {
		window = seqWindow
	}
	if plan.Is(Blocking) && !plan.Is(Inline) && !plan.Is(Detached) {
		plan = Detach(plan) // or the loop could be stuck in a source while elements wait
	}
	return func(yield func(T, error) bool) {
		var none T
		p := &puller[T]{bell: bell{rung: make(chan struct{}, 1)}}
		if err := p.open(ctx, "Seq", true); err != nil {
			yield(none, err)
			return
		}
		p.up = plan.Attach(&p.scope, Sink[T]{func(v T) bool {
			p.elements.Put(v)
			p.elements.Publish()
			p.bell.ring()
			return true
		}, p})
		if err := p.pull(window, yield); err != nil {
			yield(none, err)
		}
	}
}

type puller[T any] struct {
	waiter
	bell     bell
	ended    atomic.Bool
	elements queue.SPSC[T]
}

func (p *puller[T]) End(outcome error) {
	defer p.bell.ring()
	defer p.ended.Store(true)
	p.waiter.End(outcome)
}

// arrivals waits for elements, and returns how many have come: none, at the end.
func (p *puller[T]) arrivals() int {
	for {
		ended := p.ended.Load()
		if n := p.elements.Poll(); n > 0 || ended {
			return n
		}
		p.bell.await()
	}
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
	for ready := 0; ; ready-- {
		if ready == 0 {
			if ready = p.arrivals(); ready == 0 {
				break
			}
		}
		if !yield(p.elements.Pop(), nil) {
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
