package schedulers

import (
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/pool"
)

// Decorate returns a view of s, with the same slots and queue, that runs what
// hook makes of each task. Hook is called when the task is submitted, and its
// result must call task once, before it returns. If either panics first or
// skips the task, the task is rejected.
func Decorate(s Scheduler, hook func(task func()) func()) *Executor {
	target := pool.TargetOf(s)
	fault.Check("Decorate").Given("s", target != nil).Given("hook", hook != nil).Must()
	var stats func() Stats
	if counted, ok := s.(interface{ Stats() Stats }); ok {
		stats = counted.Stats
	}
	return newExecutor(*target.DecoratedBy(hook), stats)
}
