package mono

import (
	"github.com/millrace-go/millrace/internal/engine"
	"github.com/millrace-go/millrace/internal/pool"
	"github.com/millrace-go/millrace/operators"
	"github.com/millrace-go/millrace/schedulers"
)

// SubscribeOn runs the stages above it on scheduler; of several, the one nearest
// the source wins. A task that is cancelled while it is queued never runs.
func (m Mono[T]) SubscribeOn[_ lazy](scheduler schedulers.Scheduler) Mono[T] {
	if call, ok := engine.SketchSubscribeOn(m.content, targetOf(scheduler)); ok {
		return Mono[T]{call}
	}
	return wrap(operators.SubscribeOn(m.plan(), scheduler))
}

// PublishOn runs the stages below it on scheduler. Directly after [FromFunc], it
// runs the function there too.
func (m Mono[T]) PublishOn[_ lazy](scheduler schedulers.Scheduler) Mono[T] {
	if call, ok := engine.SketchPublishOn(m.content, targetOf(scheduler)); ok {
		return Mono[T]{call}
	}
	return wrap(operators.PublishOn(m.plan(), scheduler))
}

// targetOf spares the shared schedulers a search, for Monos are built for each element.
func targetOf(scheduler schedulers.Scheduler) *pool.Target {
	if shared, ok := scheduler.(*schedulers.Executor); ok && shared != nil {
		return pool.TargetOfOwn(shared)
	}
	return pool.TargetOf(scheduler)
}
