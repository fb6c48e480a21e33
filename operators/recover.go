package operators

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/engine"
	"github.com/millrace-go/millrace/internal/fault"
)

// Retry subscribes to src again when it fails, up to retries times. Then the
// last error is passed on as it is.
func Retry[T any](src millrace.Publisher[T], retries int) millrace.Publisher[T] {
	if err := fault.Check("Retry").AtLeast("retries", retries, 0).Err; err != nil {
		return Error[T](err)
	}
	plan := engine.PlanOf(src)
	choose := func(turn engine.Turn) (*engine.Plan[T], error) {
		if turn.Index == 0 || turn.Err != nil && turn.Index <= retries {
			return plan, nil
		}
		return nil, turn.Err
	}
	return engine.Recovery("Retry", plan, choose)
}

// OnErrorResume goes on with the stream that fn makes from the error of src.
func OnErrorResume[T any, P millrace.Publisher[T]](src millrace.Publisher[T], fn func(error) P) millrace.Publisher[T] {
	if fn == nil {
		return missing[T]("OnErrorResume", "fn")
	}
	return resume("OnErrorResume", src, func(err error) *engine.Plan[T] { return engine.PlanOf(fn(err)) })
}

// OnErrorReturn sends fallback, and completes, in place of the error of src.
func OnErrorReturn[T any](src millrace.Publisher[T], fallback T) millrace.Publisher[T] {
	return resume("OnErrorReturn", src, func(error) *engine.Plan[T] { return engine.Just(fallback) })
}

func resume[T any](name string, src millrace.Publisher[T], fallback func(error) *engine.Plan[T]) millrace.Publisher[T] {
	plan := engine.PlanOf(src)
	choose := func(turn engine.Turn) (*engine.Plan[T], error) {
		switch {
		case turn.Index == 0:
			return plan, nil
		case turn.Index == 1 && turn.Err != nil:
			return fallback(turn.Err), nil
		}
		return nil, turn.Err
	}
	return engine.Recovery(name, plan, choose)
}
