package engine

import (
	"context"
	"errors"
	"math"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/pool"
)

// NewGoroutines returns a pool with no cap and no idle goroutines, for a stage
// that bounds its own concurrency.
func NewGoroutines() *pool.Pool { return pool.New(pool.Config{Workers: math.MaxInt}) }

// A Call runs a function off the Core's goroutine, again and again, with its
// Inlet as the receiver of each result. It allocates nothing for a run.
type Call[T, R any] struct {
	task   pool.Task
	in     *Inlet[R]
	fn     func(context.Context, T) (R, error)
	scope  *Scope
	input  T
	result Sink[R]
}

// NewCall returns an idle Call whose results go to in.
func NewCall[T, R any](in *Inlet[R], fn func(context.Context, T) (R, error)) *Call[T, R] {
	c := &Call[T, R]{in: in, fn: fn, scope: in.core.offsideScope()}
	c.task.Job = c
	return c
}

// offsideScope returns the Core's Scope for callbacks that run on no scheduler.
func (c *Core) offsideScope() *Scope {
	if c.offside == nil {
		c.offside = c.scope.child(false)
		c.offside.home, c.offside.segment = nil, &segment{run: c.scope.segment.run}
	}
	return c.offside
}

// Start calls the function with input on a pool from NewGoroutines. The Inlet
// must be new or Done. If no result comes of it, input is discarded.
func (c *Call[T, R]) Start(goroutines *pool.Pool, input T) {
	c.input, c.result = input, c.in.sink(true, c.in.core.lane != nil)
	c.in.up = c
	goroutines.Requeue(&c.task)
}

// Run implements pool.Job.
func (c *Call[T, R]) Run() {
	var input T
	input, c.input = c.input, input
	scope, result := c.scope, c.result
	err, returned := scope.Interruption(), false
	defer func() {
		if !returned {
			err = fault.Panic(recover())
		}
		if err != nil {
			scope.Discard(input)
		}
		if returned && errors.Is(err, millrace.ErrSkip) {
			err = nil
		}
		result.End(err)
	}()
	if err == nil {
		var value R
		if value, err = c.fn(scope, input); err == nil {
			result.Next(value)
		}
	}
	returned = true
}

// Reject implements pool.Job. Nobody can close the pool of a Call.
func (c *Call[T, R]) Reject(err error) { c.result.End(err) }

// Request implements Subscription.
func (*Call[T, R]) Request(int64) {}

// Cancel implements Subscription. The Core's context does the cancelling.
func (*Call[T, R]) Cancel() {}
