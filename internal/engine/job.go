package engine

import (
	"context"
	"errors"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/pool"
)

// A Job makes one call at a time on a pool, and brings the result to its Core.
// It is an Inlet for a single function: reusable, and with no allocation for a
// call. A result that is not taken, and an input that gave none, is discarded.
type Job[T, R any] struct {
	job
	fn    func(context.Context, T) (R, error)
	thunk callable[R] // called instead of fn, with no input
	input T
	value R
}

// job is the part of a Job that does not depend on the types.
type job struct {
	// OnSignal, if set, is called before Step when the call has returned.
	OnSignal func()
	// DelayError keeps an error for Err. Otherwise an error closes the Core.
	DelayError bool

	running, ready bool // behind the gate
	gave, direct   bool // written by the worker before it posts answer
	err            error
	core           *Core
	site           *site
	discardValue   func()
	task           pool.Task
	answer         event
}

// NewJob returns an idle Job of c. Fn is for Start, and may be nil otherwise.
func NewJob[T, R any](c *Core, fn func(context.Context, T) (R, error)) *Job[T, R] {
	j := &Job[T, R]{fn: fn}
	j.core, j.task.Job, j.answer.handler = c, j, &j.job
	j.discardValue = func() { c.scope.Discard(j.Take()) }
	c.staff().jobs = append(c.staff().jobs, &j.job)
	return j
}

// Start calls the function with input, on a goroutine of the Core's own. The Job must be Done.
func (j *Job[T, R]) Start[_ lazy](input T) {
	j.input = input
	j.start(j.core.crew.ownSite())
}

// IsCall reports whether s is nothing but one function on a scheduler.
func IsCall[T any](s Sketch[T]) bool { return s.on != nil }

// Adopt runs a Sketch that IsCall in place of a subscription to it, and reports
// whether it could. The Job must be Done.
func (j *Job[T, R]) Adopt[_ lazy](s Sketch[R]) bool {
	site := j.core.crew.siteOn(s.on)
	if site == nil {
		return false
	}
	if _, bare := s.call.(function[R]); !bare && j.core.scope.Discards() {
		return false // a Just, or a Map that fails, has an element to account for
	}
	if j.core.lane == nil {
		j.core.scope.feedFrom(site.scope.home)
	}
	j.thunk = s.call
	j.start(site)
	return true
}

// Take removes the result. The Job must be Ready.
func (j *Job[T, R]) Take[_ lazy]() (v R) {
	v, j.value, j.ready = j.value, v, false
	return v
}

// Run implements pool.Job.
func (j *Job[T, R]) Run() {
	returned := false
	defer func() {
		if !returned {
			j.Reject(fault.Panic(recover()))
		}
	}()
	var (
		value R
		err   error
	)
	switch scope := j.site.scope; {
	case j.core.scope.Err() != nil:
		err = context.Cause(scope)
	case j.thunk != nil:
		value, err = j.thunk.call(scope)
	default:
		value, err = j.fn(scope, j.input)
	}
	if returned = true; err != nil {
		j.Reject(err)
		return
	}
	var none T
	j.value, j.input, j.thunk, j.gave = value, none, nil, true
	j.deliver()
}

// Reject implements pool.Job. It ends a call that gave no result.
func (j *Job[T, R]) Reject(err error) {
	defer j.deliver()
	var input T
	input, j.input, j.err = j.input, input, err
	if j.thunk != nil {
		j.thunk = nil
		return
	}
	if _, panicked := err.(*millrace.PanicError); !panicked && errors.Is(err, millrace.ErrSkip) { //nolint:errorlint // only this call's own panic
		j.err = nil
	}
	j.core.scope.Discard(input)
}

// Ready reports whether there is a result to take.
func (j *job) Ready[_ lazy]() bool { return j.ready }

// Done reports whether the call has returned and left nothing to take.
func (j *job) Done[_ lazy]() bool { return !j.running && !j.ready }

// Err returns the error of a call that is Done, under DelayError.
func (j *job) Err[_ lazy]() error {
	if j.running {
		return nil
	}
	return j.err
}

func (j *job) start[_ lazy](site *site) {
	j.site, j.running, j.gave, j.err = site, true, false, nil
	j.core.opened()
	j.core.crew.submit(site.pool, &j.task)
}

// deliver takes the answer to the Core.
func (j *job) deliver[_ lazy]() {
	c, brisk, from := j.core, j.task.Brisk, j.site.pool
	if j.err != nil && !j.DelayError {
		defer c.scope.stop(j.err) // the gate's owner may be busy in a slow consumer
	}
	switch {
	case c.lane != nil:
		c.postFromAfar(&j.answer)
	case brisk:
		j.direct = true
		if c.gate.post(&j.answer) && !from.OfferOwn(&c.crew.round) {
			c.drain()
		}
	case c.gate.enter():
		j.direct, c.gate.backlog = true, &j.answer
		pool.GrowStack()
		c.drain()
	default:
		c.post(&j.answer)
	}
}

func (j *job) handle() {
	c := j.core
	c.calls.crowded = c.calls.crowded || !j.direct
	j.running, j.ready, j.direct = false, j.gave, false
	switch c.open--; {
	case c.closed:
		defer c.releaseIfLast()
		j.abandon()
		c.scope.Report(j.err)
	case j.err != nil && !j.DelayError:
		c.Close(j.err)
	case j.OnSignal != nil:
		j.OnSignal()
	}
}

// abandon discards the result, or takes a call that has not begun off its queue.
func (j *job) abandon[_ lazy]() {
	if j.ready {
		j.discardValue()
	} else if j.running && j.site.pool.Withdraw(&j.task) {
		j.task.Job.Reject(ErrCancelled)
	}
}
