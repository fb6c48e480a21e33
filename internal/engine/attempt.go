package engine

import (
	"time"

	"github.com/millrace-go/millrace/internal/pool"
)

// An Attempt is a Single stream that, if all goes well, is one call on a scheduler:
// below the call it has at most a Timeout, and then only stages from [Recovery]. A
// Job makes the call with no subscription, and attaches those stages if it fails.
type Attempt[T any] struct {
	call     callable[T]
	on       *pool.Target
	recovery *Plan[T] // the whole stream, or nil if it has no Recovery
}

// A precaution is a Timeout or a Recovery. Naming their types would compile both
// for every element type that FlatMap sees.
type precaution interface {
	// precaution returns a limit of zero for a Recovery.
	precaution() (upstream Node, limit time.Duration)
}

type rejoiner[T any] interface {
	// rejoin attaches the Recovery stages as they would stand during the call,
	// which it is up to the caller to end.
	rejoin(scope *Scope, down Sink[T]) (last Subscription, call Ender)
}

// AttemptOf reports whether s is an Attempt, and the limit of its Timeout or zero.
// The limit is no field, because Go keeps only structs of up to four words in registers.
func AttemptOf[T any](s Sketch[T]) (a Attempt[T], limit time.Duration, ok bool) {
	if s.call != nil {
		return Attempt[T]{call: s.call, on: s.on}, 0, s.on != nil
	}
	for plan := s.plan; plan != nil && plan.Is(Single|Detached); {
		if hop, ok := plan.op.(*hopPlan[T]); ok {
			a.call, a.on = hop.call, hop.target
			break
		}
		stage, ok := plan.op.(precaution)
		if !ok || limit != 0 {
			break
		}
		var upstream Node
		if upstream, limit = stage.precaution(); limit == 0 {
			a.recovery = s.plan
		}
		plan, _ = upstream.(*Plan[T])
	}
	return a, limit, a.call != nil
}

// Adopt runs what [AttemptOf] found in place of a subscription, and reports whether it
// could. The Job must be Done.
func (j *Job[T, R]) Adopt[_ lazy](a Attempt[R], limit time.Duration) bool {
	site := j.core.crew.siteOn(a.on)
	if site == nil {
		return false
	}
	if j.core.scope.Discards() && !isFunction(a.call) {
		return false // a Just, or a Map that fails, has an element to account for
	}
	if j.core.lane == nil {
		j.core.scope.feedFrom(site.scope.home)
	}
	j.thunk, j.recovery = a.call, a.recovery
	if limit == 0 {
		j.begin(site)
		site.submit(&j.task)
		return true
	}
	if j.timer == nil || j.timer.expired {
		j.timed = &timedCall[R]{give: func(value R) { j.give(value) }}
		j.timer = &j.timed.timer
		j.timer.job, j.timer.task.Job, j.timer.fail = &j.job, j.timed, enderFunc(func(err error) { j.fail(err) })
	}
	j.timed.call = a.call
	j.timer.start(site, limit)
	return true
}

// handToRecovery attaches the stages of an Attempt that has failed, and takes their result.
func (j *Job[T, R]) handToRecovery[_ lazy](failure error) {
	stages := j.recovery.op.(rejoiner[R]) //nolint:errcheck // AttemptOf has seen to that
	j.thunk, j.recovery, j.task.Brisk = nil, nil, false
	last, call := stages.rejoin(j.core.inner, Sink[R]{func(value R) bool {
		j.value, j.gave = value, true
		return true
	}, (*recovered)(&j.job)})
	j.recovering.Store(&last)
	call.End(failure)
}

type recovered job

func (r *recovered) End(outcome error) {
	j := (*job)(r)
	j.recovering.Store(nil)
	j.err = outcome
	j.deliver()
}
