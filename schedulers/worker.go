package schedulers

import (
	"context"

	"github.com/millrace-go/millrace/internal/pool"
)

// A Worker is a serial lane on another scheduler: its tasks run there in order,
// one at a time, and each sees what the one before it wrote.
type Worker struct {
	executor
	lane *pool.Serial
}

// NewWorker returns a lane on s that queues up to queue tasks behind the running
// one. It takes one slot of s while it has work and none while it is idle, so it
// is cheap to have one for each key or connection. On this package's pools it
// lets waiting tasks have its slot after 64 of its own.
//
// If s rejects the lane, the lane's tasks are rejected. As on [Single], Block
// with the ctx of a callback on the lane fails at once.
func NewWorker(name string, s Scheduler, queue int) *Worker {
	target := pool.TargetOf(s)
	checkName("NewWorker", name).Given("s", target != nil).AtLeast("queue", queue, 0).Must()
	w := &Worker{lane: pool.NewSerial(name, target, queue)}
	w.init(w, pool.Target{Name: name, Foreign: w.lane}, w.lane.Stats)
	return w
}

// Shutdown is [Pool.Shutdown] for the lane alone.
func (w *Worker) Shutdown(ctx context.Context) error { return w.lane.Shutdown(ctx) }

// Close is [Pool.Close] for the lane alone.
func (w *Worker) Close() { w.lane.Close() }
