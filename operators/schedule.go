package operators

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/loop"
	"github.com/millrace-go/millrace/internal/pool"
	"github.com/millrace-go/millrace/internal/rule"
	"github.com/millrace-go/millrace/internal/stream"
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
	return stream.SubscribeOn(stream.PlanOf(src), target)
}

// PublishOn runs the stages below it on scheduler. It takes [Prefetch].
func PublishOn[T any](src millrace.Publisher[T], scheduler schedulers.Scheduler, options ...Option) millrace.Publisher[T] {
	target := pool.TargetOf(scheduler)
	s, err := rule.Configure(fault.Check("PublishOn").Given("scheduler", target != nil), hopPrefetch, options, "Prefetch")
	if err != nil {
		return Error[T](err)
	}
	if target.IsNoHop() {
		return src
	}
	return loop.PublishOn(stream.PlanOf(src), target, s.Prefetch)
}
