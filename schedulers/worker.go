package schedulers

import (
	"context"

	"github.com/millrace-go/millrace/internal/pool"
)

// A Worker runs its tasks on another scheduler, in order and one at a time. Each task sees
// what the one before it wrote.
type Worker struct {
	executor
	lane *pool.Serial
}

// NewWorker returns a Worker on s that queues up to queue tasks behind the running one. It
// takes one slot of s while it has work and none while it is idle, so it is cheap to have one
// for each key or connection. On this package's pools, it gives the slot to waiting tasks
// after every 64 of its own.
//
// If s rejects the Worker, its tasks are rejected. As on [Single], a blocking call such as
// Block fails at once in a callback that runs on it.
func NewWorker(name string, s Scheduler, queue int) *Worker {
	target := pool.TargetOf(s)
	checkName("NewWorker", name).Given("s", target != nil).AtLeast("queue", queue, 0).Must()
	w := &Worker{lane: pool.NewSerial(name, target, queue)}
	w.init(w, pool.Target{Name: name, Foreign: w.lane}, w.lane.Stats)
	return w
}

// Shutdown is [Pool.Shutdown] for the Worker alone, not for the scheduler under it.
func (w *Worker) Shutdown(ctx context.Context) error { return w.lane.Shutdown(ctx) }

// Close is [Pool.Close] for the Worker alone, not for the scheduler under it.
func (w *Worker) Close() { w.lane.Close() }
