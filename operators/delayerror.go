package operators

import (
	"sync"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/engine"
	"github.com/millrace-go/millrace/internal/fault"
)

// ConcatDelayError is [Concat] that goes on after a source has failed. The errors
// are joined, and sent at the end.
func ConcatDelayError[T any](sources []millrace.Publisher[T]) millrace.Publisher[T] {
	plans, nodes := plansOf(sources)
	return withErrorsLast(engine.Stage{Name: "ConcatDelayError", Others: nodes}, func(errs *keptErrors) *engine.Plan[T] {
		caught := make([]*engine.Plan[T], len(plans))
		for i, plan := range plans {
			caught[i] = errs.catch(plan)
		}
		return inTurn(engine.Stage{Name: "Concat"}, caught...)
	})
}

func concatMapDelayError[T, R any](src *engine.Plan[T], inner func(T) *engine.Plan[R]) *engine.Plan[R] {
	return withErrorsLast(engine.Stage{Name: "ConcatMap", Upstream: src, Concurrency: 1}, func(errs *keptErrors) *engine.Plan[R] {
		return engine.ConcatMap("ConcatMap", errs.catch(src), func(v T) *engine.Plan[R] { return errs.catch(inner(v)) })
	})
}

// keptErrors are the failures that one subscription has put off.
type keptErrors struct {
	mu   sync.Mutex // an outer and an inner stream may fail at once
	errs []error
}

func (k *keptErrors) catch[T any](plan *engine.Plan[T]) *engine.Plan[T] {
	return engine.PlanOf(resume("DelayError", plan, func(err error) *engine.Plan[T] {
		k.mu.Lock()
		defer k.mu.Unlock()
		k.errs = append(k.errs, err)
		return nil
	}))
}

func withErrorsLast[T any](stage engine.Stage, build func(*keptErrors) *engine.Plan[T]) *engine.Plan[T] {
	return deferAs(stage, func(*engine.Scope) millrace.Publisher[T] {
		kept := new(keptErrors)
		return transparent(engine.Stage{Name: "JoinErrors"}, build(kept), func(r *engine.Relay[T]) func(T) bool {
			r.OnEnd = func(outcome error) error {
				if outcome == nil || engine.IsFailure(outcome) {
					return fault.Several(append(kept.errs, outcome)...)
				}
				r.Scope().Report(fault.Several(kept.errs...))
				return outcome
			}
			return r.Emit
		})
	})
}
