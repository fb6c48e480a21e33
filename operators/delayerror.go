package operators

import (
	"sync"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/loop"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/stages"
	"github.com/millrace-go/millrace/internal/stream"
)

// ConcatDelayError is [Concat] that goes on after a source has failed. The errors
// are joined, and sent at the end.
func ConcatDelayError[T any](sources []millrace.Publisher[T]) millrace.Publisher[T] {
	plans, nodes := plansOf(sources)
	return withErrorsLast(meta.Stage{Name: "ConcatDelayError", Others: nodes}, func(errs *sharedErrors) *stream.Plan[T] {
		caught := make([]*stream.Plan[T], len(plans))
		for i, plan := range plans {
			caught[i] = errs.catch(plan)
		}
		return stages.InOrder(meta.Stage{Name: "Concat", Internal: true}, caught...)
	})
}

func concatMapDelayError[T, R any](src *stream.Plan[T], inner func(T) *stream.Plan[R]) *stream.Plan[R] {
	return withErrorsLast(meta.Stage{Name: "ConcatMap", Upstream: src, Concurrency: 1}, func(errs *sharedErrors) *stream.Plan[R] {
		return stages.ConcatMap("ConcatMap", errs.catch(src), func(v T) *stream.Plan[R] { return errs.catch(inner(v)) })
	})
}

// delayedErrors are the failures that one subscription has put off.
type delayedErrors []error

func (d *delayedErrors) add(err error) {
	if err != nil {
		*d = append(*d, err)
	}
}

// take returns them all as one error, with last if that is not nil.
func (d *delayedErrors) take(last error) error {
	d.add(last)
	all := *d
	*d = nil
	return fault.Several(all...)
}

// report hands them to the hook, for a stream that was cut short.
func (d *delayedErrors) report(sc *scope.Scope) {
	all := *d
	*d = nil
	for _, err := range all {
		sc.Report(err)
	}
}

// watch keeps the error of in, if delay is set, and calls then at each signal.
// The errors go to the hook if the Loop closes before they are taken.
func (d *delayedErrors) watch[T any](lp *loop.Loop, in *loop.Inlet[T], delay bool, then func()) {
	if !delay {
		in.OnSignal = then
		return
	}
	lp.OnClose = func(error) { d.report(lp.Scope()) }
	in.DelayError = true
	in.OnSignal = func() {
		if err := in.Err(); err != nil && in.DelayError {
			d.add(err)
			in.DelayError = false // it is no longer the inlet's to report
		}
		if then != nil {
			then()
		}
	}
}

// sharedErrors are delayedErrors for stages that have no gate.
type sharedErrors struct {
	mu   sync.Mutex // an outer and an inner stream may fail at once
	errs delayedErrors
}

func (s *sharedErrors) catch[T any](plan *stream.Plan[T]) *stream.Plan[T] {
	return transparent(meta.Stage{Name: "DelayError", Internal: true}, plan, func(r *stream.Relay[T]) func(T) bool {
		passing := false // if still set at the end, the error is a panic from below
		r.OnEnd = func(outcome error) error {
			if !scope.IsFailure(outcome) || passing || r.Scope().Ended() {
				return outcome
			}
			s.mu.Lock()
			defer s.mu.Unlock()
			s.errs.add(outcome)
			return nil
		}
		return func(v T) bool {
			passing = true
			taken := r.Emit(v)
			passing = false
			return taken
		}
	})
}

func withErrorsLast[T any](stage meta.Stage, build func(*sharedErrors) *stream.Plan[T]) *stream.Plan[T] {
	return deferAs(stage, func(*scope.Scope) millrace.Publisher[T] {
		shared := new(sharedErrors)
		return transparent(meta.Stage{Name: "JoinErrors", Internal: true}, build(shared), func(r *stream.Relay[T]) func(T) bool {
			r.OnEnd = func(outcome error) error {
				if outcome == nil || scope.IsFailure(outcome) {
					return shared.errs.take(outcome)
				}
				shared.errs.report(r.Scope())
				return outcome
			}
			return r.Emit
		})
	})
}
