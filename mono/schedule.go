package mono

import (
	"github.com/millrace-go/millrace/internal/pool"
	"github.com/millrace-go/millrace/internal/single"
	"github.com/millrace-go/millrace/schedulers"
)

// SubscribeOn runs the stages above it on scheduler; of several, the one nearest
// the source wins. A task that is cancelled while it is queued never runs.
func (m Mono[T]) SubscribeOn[_ lazy](scheduler schedulers.Scheduler) Mono[T] {
	switch target := targetOf(scheduler); {
	case target == nil:
		return missing[T]("SubscribeOn", "scheduler")
	case target.IsNoHop():
		return m
	default:
		return of(single.SubscribeOn(m.node(), target))
	}
}

// PublishOn runs the stages below it on scheduler. Directly after [FromFunc], it
// runs the function there too.
func (m Mono[T]) PublishOn[_ lazy](scheduler schedulers.Scheduler) Mono[T] {
	switch target := targetOf(scheduler); {
	case target == nil:
		return missing[T]("PublishOn", "scheduler")
	case target.IsNoHop():
		return m
	default:
		return of(single.PublishOn(m.node(), target))
	}
}

// targetOf spares the shared schedulers a search, for Monos are built for each element.
func targetOf(scheduler schedulers.Scheduler) *pool.Target {
	if shared, ok := scheduler.(*schedulers.Executor); ok && shared != nil {
		return pool.TargetOfOwn(shared)
	}
	return pool.TargetOf(scheduler)
}
