// Package schedulers says where work runs.
//
// A scheduler limits how many tasks run at once, on ordinary goroutines. A running task holds
// one of its slots, and the others wait in order in a bounded queue. Schedule never blocks: a
// full scheduler returns [ErrRejected]. No task is tied to a particular goroutine or thread.
//
// [Goroutines] has no limit. [BoundedElastic] is for work that blocks: a task that waits in
// Block, ForEach or another blocking call on a stream lends its slot meanwhile, so such calls
// can nest. [Single] and [Parallel] are for work that does not block, and there those calls
// fail at once with ErrRejected.
package schedulers

import (
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/pool"
)

// A Scheduler runs tasks. Implement it to bring your own; if it has a String
// method, errors use that as its name.
type Scheduler interface {
	// Schedule must not block. It either returns an error, or runs task exactly once.
	Schedule(task func()) error
}

// ErrRejected is the error of a scheduler that is full or closed. In a stream
// it arrives through OnError.
var ErrRejected = pool.ErrRejected

// Stats is a snapshot of a scheduler's gauges and counters. Its fields are:
//
//	Name        string
//	MaxWorkers  int            the cap on Running; 0 if the scheduler has none of its own
//	MaxQueued   int            the cap on Queued
//	Workers     int            goroutines, idle ones included
//	Running     int            tasks that hold a slot
//	Queued      int            tasks that wait for a slot
//	Completed   int64          tasks that have returned or panicked
//	Rejected    int64          tasks that were refused, or dropped by Close
//	QueueTime   time.Duration  the total that tasks have waited for a slot
type Stats = pool.Stats

type ref = pool.Ref

// An Executor is a Scheduler that has nothing to close.
type Executor struct{ executor }

// An executor has the methods that Executor, Pool and Worker share.
type executor struct {
	ref
	target pool.Target
	stats  func() Stats // nil if a limiter keeps them
}

func newExecutor(target pool.Target, stats func() Stats) *Executor {
	e := new(Executor)
	e.init(e, target, stats)
	return e
}

func (e *executor) init(owner Scheduler, target pool.Target, stats func() Stats) {
	e.target, e.stats = target, stats
	pool.Bind(&e.ref, owner, &e.target)
}

// Schedule accepts task, or returns an error that wraps [ErrRejected]. On a
// worker, a panic in task is logged and costs the scheduler no capacity.
func (e *executor) Schedule(task func()) error {
	if task == nil {
		return fault.Missing("Schedule", "task")
	}
	return e.target.Schedule(task)
}

// Stats returns a snapshot.
func (e *executor) Stats() Stats {
	if e.stats != nil {
		return e.stats()
	}
	if limiter := e.target.Limiter(); limiter != nil {
		return limiter.Stats()
	}
	return Stats{Name: e.target.Name}
}

// String returns the scheduler's name.
func (e *executor) String() string { return e.target.Name }
