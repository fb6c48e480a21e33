package operators

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/engine"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/pool"
	"github.com/millrace-go/millrace/schedulers"
)

// SubscribeOn runs the stages of src on scheduler.
func SubscribeOn[T any](src millrace.Publisher[T], scheduler schedulers.Scheduler) millrace.Publisher[T] {
	target := pool.TargetOf(scheduler)
	if target == nil {
		return missing[T]("SubscribeOn", "scheduler")
	}
	if target.IsNoHop() {
		return src
	}
	return engine.SubscribeOn(engine.PlanOf(src), target)
}

// PublishOn runs the stages below it on scheduler. It takes [Prefetch].
func PublishOn[T any](src millrace.Publisher[T], scheduler schedulers.Scheduler, options ...Option) millrace.Publisher[T] {
	target := pool.TargetOf(scheduler)
	s, err := configure(fault.Check("PublishOn").Given("scheduler", target != nil), hopPrefetch, options, "Prefetch")
	if err != nil {
		return Error[T](err)
	}
	if target.IsNoHop() {
		return src
	}
	return engine.PublishOn(engine.PlanOf(src), target, s.prefetch)
}
