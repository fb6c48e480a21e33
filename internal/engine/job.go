package engine

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"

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

	recovery *Plan[R]      // of the running Attempt
	timed    *timedCall[R] // of the last Attempt that had a Timeout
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
	shift          *shift
	discardValue   func()
	task           pool.Task
	answer         event

	timer      *callTimer                   // of timed
	recovering atomic.Pointer[Subscription] // the stages of an Attempt that has failed
}

// NewJob returns an idle Job of c. Fn is for Load, and may be nil otherwise.
//
//go:noinline
func NewJob[T, R any](c *Core, fn func(context.Context, T) (R, error)) *Job[T, R] {
	j := &Job[T, R]{fn: fn}
	c.hire(&j.job, j, func() { c.scope.Discard(j.Take()) })
	return j
}

// Load readies a call of the function with input, for [Core.Launch]. No callback may run
// in between, for it could wait for the call. The Job must be Done.
func (j *Job[T, R]) Load[_ lazy](input T) {
	w := j.core.crew
	j.input, w.loaded = input, append(w.loaded, &j.task)
	j.begin(w.ownSite())
}

// Take removes the result. The Job must be Ready.
func (j *Job[T, R]) Take[_ lazy]() (v R) {
	v, j.value, j.ready = j.value, v, false
	return v
}

// Run implements pool.Job.
func (j *Job[T, R]) Run() {
	j.makeRoom(&j.task)
	returned := false
	defer func() {
		if !returned {
			j.fail(fault.Panic(recover()))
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
		j.fail(err)
	} else {
		j.give(value)
	}
}

// Reject implements pool.Job. Once the stage is stopping, a rejection is no news.
func (j *Job[T, R]) Reject(err error) { j.fail(cmp.Or(j.core.scope.Interruption(), err)) }

func (j *Job[T, R]) give[_ lazy](value R) {
	var none T
	j.value, j.input, j.thunk, j.recovery, j.gave = value, none, nil, nil, true
	j.deliver()
}

// fail ends a call that gave no result.
func (j *Job[T, R]) fail[_ lazy](err error) {
	if j.recovery != nil {
		j.handToRecovery(err)
		return
	}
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

func (j *job) untyped() *job { return j }

// jobOf returns the job that task is part of.
func jobOf(task *pool.Task) *job {
	return task.Job.(interface{ untyped() *job }).untyped() //nolint:errcheck // every Job embeds one
}

// begin must come before anything that can end the call.
func (j *job) begin[_ lazy](site *site) {
	j.site, j.running, j.gave, j.err, j.task.Brisk = site, true, false, nil, false
	j.core.opened()
}

// makeRoom grows the stack of a worker that will probably go on to run the Core.
func (j *job) makeRoom[_ lazy](task *pool.Task) {
	if !task.Brisk && j.core.lane == nil {
		pool.GrowStack()
	}
}

// deliver takes the answer to the Core.
func (j *job) deliver[_ lazy]() {
	c, brisk, from := j.core, j.task.Brisk, j.site.pool
	fatal := j.err != nil && !j.DelayError
	if fatal {
		defer c.scope.stop(j.err) // the gate's owner may be busy in a slow consumer
	}
	switch {
	case j.shift != nil && !fatal: // an error must reach the gate before what it cancels does
		j.direct = true
		j.shift.answer(&j.answer)
	case c.lane != nil:
		c.postFromAfar(&j.answer)
	case brisk:
		j.direct = true
		if c.gate.post(&j.answer) && !from.OfferOwn(&c.crew.round) {
			c.drain()
		}
	case c.gate.enter():
		j.direct, c.gate.backlog = true, &j.answer
		c.drain()
	default:
		c.post(&j.answer)
	}
}

func (j *job) handle() {
	c := j.core
	c.calls.crowded = c.calls.crowded || !j.direct
	if j.shift != nil {
		j.shift.load--
		j.shift = nil
	}
	j.running, j.ready, j.direct = false, j.gave, false
	switch c.open--; {
	case c.closed:
		defer c.releaseIfLast()
		j.abandon()
		c.scope.Report(j.err)
	case j.err != nil && !j.DelayError:
		j.running = true // which keeps it from being Done, and reused
		if j.ready && j.OnSignal != nil {
			j.OnSignal()
		}
		c.fail(j.err, j.ready)
	case j.OnSignal != nil:
		j.OnSignal()
	}
}

// abandon discards the result, or cancels what would give one. A call that has not begun leaves its queue.
func (j *job) abandon[_ lazy]() {
	if j.timer != nil {
		j.timer.abandon()
	}
	if stages := j.recovering.Swap(nil); stages != nil {
		(*stages).Cancel()
	}
	if j.ready {
		j.discardValue()
	} else if j.running {
		j.site.withdraw(&j.task)
	}
}
