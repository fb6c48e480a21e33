package pool

import (
	"context"
	"sync"
)

// An Executor hands tasks to another library's pool. That knows nothing of lending, so while one
// of its tasks waits in a blocking call, a goroutine takes its place, and runs one that it has queued.
//
// Invariants:
//   - active <= slots, apart from a task whose blocking call was cancelled.
//   - The other pool's queue holds an entry for each Task in waiting and in spare. One whose
//     job was run elsewhere serves the next job, so that queue never fills with empty entries.
type Executor struct {
	submit func(task func()) error
	caller caller

	mu                sync.Mutex
	freed             sync.Cond
	waiting, spare    taskList
	held              int // entries that the other pool is running now
	slots             int // the most that it has run at once
	active            int // jobs that have started, and have not lent their slots
	lent              int
	standIns, covered int
	wanted            int // jobs that wait for a slot
}

// NewExecutor returns an Executor over submit.
func NewExecutor(name string, submit func(task func()) error) *Executor {
	e := &Executor{submit: submit}
	e.caller, e.freed.L = caller{name, e}, &e.mu
	return e
}

// Schedule implements Scheduler. It passes on the error or the panic of submit.
func (e *Executor) Schedule(fn func()) error {
	var entry *Task
	e.change(func() {
		if entry = e.spare.front; entry != nil {
			e.spare.remove(entry)
			entry.Job = Func(fn)
			e.waiting.push(entry)
		}
	})
	if entry != nil {
		return nil
	}
	return e.enqueue(&Task{Job: Func(fn)})
}

func (e *Executor) enqueue(entry *Task) error {
	reached := false
	err := e.submit(func() {
		var job Job
		e.change(func() {
			if list := e.listOf(entry); list.holds(entry) {
				list.remove(entry)
			}
			reached, job = true, entry.Job
			e.held++
			e.slots = max(e.slots, e.held)
			if job != nil {
				e.acquire(context.Background())
			} else {
				e.cover()
			}
		})
		defer e.change(func() { e.held-- })
		if job != nil {
			e.run(job)
		}
	})
	e.change(func() {
		if err == nil && !reached {
			e.listOf(entry).push(entry)
		}
	})
	return err
}

func (e *Executor) listOf(entry *Task) *taskList {
	if entry.Job == nil {
		return &e.spare
	}
	return &e.waiting
}

// change calls fn under the lock, and then hands out the slots that are free.
func (e *Executor) change(fn func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	fn()
	for ; e.lent > 0 && e.active+e.wanted < e.slots && e.waiting.size > 0; e.active++ {
		entry := e.waiting.front
		e.standIns++
		go func(job Job) {
			defer e.change(func() { e.standIns-- })
			e.run(job)
		}(entry.Job)
		e.waiting.remove(entry)
		entry.Job = nil
		e.spare.push(entry)
	}
	e.freed.Broadcast()
}

func (e *Executor) acquire(ctx context.Context) {
	for e.wanted++; e.active >= e.slots && ctx.Err() == nil; {
		e.freed.Wait()
	}
	e.wanted--
	e.active++
}

// cover keeps a worker of the other pool for as long as a job runs in its place. So slots
// grows as it would have if the workers had run every job themselves.
func (e *Executor) cover() {
	e.freed.Broadcast()
	for e.covered++; e.covered <= e.standIns; {
		e.freed.Wait()
	}
	e.covered--
}

func (e *Executor) run(job Job) {
	saturatedPools.Add(1) // for all that is known
	defer saturatedPools.Add(-1)
	defer e.change(func() { e.active-- })
	runAs(&e.caller, func() { RunLogged(job.Run) })
}

func (e *Executor) lend() { e.change(func() { e.lent++; e.active-- }) }

func (e *Executor) reclaim(ctx context.Context) {
	defer context.AfterFunc(ctx, func() { e.change(func() {}) })()
	e.change(func() {
		e.lent--
		e.acquire(ctx)
	})
}
