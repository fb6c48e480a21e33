package resilience

import (
	"context"
	"errors"
	"time"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/permit"
)

// A Hedge cuts tail latency: it starts a further attempt beside those that are slow,
// and takes the first to succeed. So the work must be safe to do twice. It is an
// immutable value, to be shared.
//
// A failure never starts an attempt. It ends the work once no other attempt is
// running, with an error that matches those of all attempts.
type Hedge struct {
	extra  int
	delay  time.Duration
	budget *Budget
}

// NewHedge returns a policy of up to extra further attempts, one after each delay.
// With a delay near the dependency's 95th percentile, about 5% of calls are hedged.
func NewHedge(extra int, delay time.Duration, options ...HedgeOption) Hedge {
	fault.Check("NewHedge").AtLeast("extra", extra, 0).Positive("delay", delay).Must()
	h := Hedge{extra: extra, delay: delay}
	configure("NewHedge", &h, options)
	return h
}

// A HedgeOption adjusts [NewHedge].
type HedgeOption struct{ apply func(*Hedge) }

// HedgeBudget stops hedging a call when budget has no room for a further attempt.
func HedgeBudget(budget *Budget) HedgeOption {
	budget.check("HedgeBudget")
	return HedgeOption{func(h *Hedge) { h.budget = budget }}
}

// Do calls fn on a goroutine for each attempt, and returns the first value. It then
// cancels the ctx of all attempts and waits for them. Values that come too late go
// to discard, which may be nil.
//
// If an attempt panics, Do ends the others likewise and panics with a *millrace.PanicError.
func (h Hedge) Do[T any](ctx context.Context, fn func(context.Context) (T, error), discard func(T)) (T, error) {
	var zero T
	if err := fault.Check("Do").Given("fn", fn != nil).Err; err != nil {
		return zero, err
	}
	if ctx.Err() != nil {
		return zero, context.Cause(ctx)
	}
	var race Race
	if err := race.Reset(h); err != nil {
		return zero, err
	}
	if discard == nil {
		discard = func(T) {}
	}
	attemptCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	call := hedgedCall[T]{fn: fn, results: make(chan hedgedResult[T])}
	first := call.run(attemptCtx, &race)
	cancel()
	for _, late := range call.wait() {
		discard(late)
	}
	if call.panicked != nil {
		if first.err == nil {
			discard(first.value)
		}
		panic(call.panicked)
	}
	return first.value, first.err
}

// A hedgedCall is the attempts of one Hedge.Do.
type hedgedCall[T any] struct {
	fn       func(context.Context) (T, error)
	results  chan hedgedResult[T]
	running  int
	panicked error
}

type hedgedResult[T any] struct {
	value    T
	err      error
	panicked bool
}

// run starts attempts until the outcome is known.
func (c *hedgedCall[T]) run(ctx context.Context, race *Race) hedgedResult[T] {
	timer := time.NewTimer(race.Delay())
	defer timer.Stop()
	c.start(ctx)
	for {
		select {
		case <-timer.C:
			if ctx.Err() == nil && race.Slow() {
				permit.WatchOf(ctx).Hedge()
				c.start(ctx)
				timer.Reset(race.Delay())
			}
		case result := <-c.results:
			c.finish(result)
			if result.err == nil || result.panicked || errors.Is(result.err, millrace.ErrSkip) {
				return result
			}
			if ctx.Err() != nil {
				return hedgedResult[T]{err: context.Cause(ctx)}
			}
			if err := race.Failed(result.err); err != nil {
				return hedgedResult[T]{err: err}
			}
		}
	}
}

func (c *hedgedCall[T]) start(ctx context.Context) {
	c.running++
	go fault.Guard(func() {
		value, err := c.fn(ctx)
		c.results <- hedgedResult[T]{value: value, err: err}
	}, func(err error) { c.results <- hedgedResult[T]{err: err, panicked: true} })
}

func (c *hedgedCall[T]) finish(result hedgedResult[T]) {
	c.running--
	if result.panicked && c.panicked == nil {
		c.panicked = result.err
	}
}

// wait returns the values of the attempts that were still running.
func (c *hedgedCall[T]) wait() (late []T) {
	for c.running > 0 {
		result := <-c.results
		c.finish(result)
		if result.err == nil {
			late = append(late, result.value)
		}
	}
	return late
}
