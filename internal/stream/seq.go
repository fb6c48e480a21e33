package stream

import (
	"context"
	"iter"
	"sync/atomic"

	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/scope"
)

// Seq returns the elements of plan, and then its error, on the caller's goroutine. It asks
// for each only when the loop is ready for it, so a break loses nothing.
func Seq[T any](ctx context.Context, plan *Plan[T]) iter.Seq2[T, error] {
	if plan.Is(meta.Blocking) && !plan.Is(meta.Inline) && !plan.Is(meta.Detached) || plan.Is(meta.Blocking|meta.Unpaced) {
		plan = Detach(plan) // or the loop could be stuck in a source while an element waits
	}
	return func(yield func(T, error) bool) {
		var none T
		p := &puller[T]{notifier: notifier{rung: make(chan struct{}, 1)}}
		if err := p.Open(ctx, "Seq", scope.Stoppable); err != nil {
			yield(none, err)
			return
		}
		p.trigger.up = plan.Attach(&p.Scope, To(func(v T) bool {
			p.element = v
			p.arrived.Add(1)
			p.notifier.ring()
			return true
		}, p))
		if err := p.pull(yield); err != nil {
			yield(none, err)
		}
	}
}

type puller[T any] struct {
	waiter
	notifier notifier
	ended    atomic.Bool
	arrived  atomic.Uint64
	taken    uint64
	element  T
}

func (p *puller[T]) End(outcome error) {
	defer p.notifier.ring()
	defer p.ended.Store(true)
	p.waiter.End(outcome)
}

// next waits for an element, and reports whether one has come.
func (p *puller[T]) next() bool {
	for {
		ended := p.ended.Load()
		if p.arrived.Load() > p.taken {
			p.taken++
			return true
		}
		if ended {
			return false
		}
		if p.notifier.listen() {
			p.Park(p.notifier.wait)
		}
	}
}

// pull returns the error that the loop has yet to see.
func (p *puller[T]) pull(yield func(T, error) bool) (err error) {
	left := true // by break, return or panic
	defer func() {
		p.trigger.cancel(&p.Root)
		outcome := p.Wait()
		if p.arrived.Load() > p.taken {
			p.Scope.Discard(p.element)
		}
		if left {
			p.Scope.Report(outcome)
		} else {
			err = scope.Overrule(p.Context(), outcome)
		}
	}()
	for p.trigger.start(&p.Root, 1); p.next(); p.trigger.up.Request(1) {
		p.ForgetCommits()
		if !yield(p.element, nil) {
			return nil
		}
		if p.Context().Err() != nil {
			break
		}
	}
	left = false
	return nil
}
