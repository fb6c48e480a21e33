package pool

import (
	"context"
	"sync"
)

// An Executor hands tasks to another library's pool. That knows nothing of lending, so while one
// of its tasks waits in a blocking call, a goroutine takes its place, and runs one that it has queued.
//
// Invariant: active <= slots, apart from a task whose blocking call was cancelled.
type Executor struct {
	submit func(task func()) error
	caller caller

	mu      sync.Mutex
	freed   sync.Cond
	waiting taskList
	held    int // tasks that the other pool is running now
	slots   int // the most that it has run at once
	active  int // tasks that have started, and have not lent their slots
	lent    int
	wanted  int // tasks that wait for a slot
}

// NewExecutor returns an Executor over submit.
func NewExecutor(name string, submit func(task func()) error) *Executor {
	e := &Executor{submit: submit}
	e.caller, e.freed.L = caller{name, e}, &e.mu
	return e
}

// Schedule implements Scheduler. It passes on the error or the panic of submit, unless fn has been started.
func (e *Executor) Schedule(fn func()) (err error) {
	task, accepted := &Task{Job: Func(fn)}, false
	e.change(func() { e.waiting.push(task) })
	defer func() {
		if !accepted && !e.take(task) {
			logPanic(recover())
			err = nil
		}
	}()
	err = e.submit(func() {
		if e.take(task) {
			e.change(func() {
				e.held++
				e.slots = max(e.slots, e.held)
				e.acquire(context.Background())
			})
			defer e.change(func() { e.held-- })
			e.run(task)
		}
	})
	accepted = err == nil
	return err
}

// change calls fn under the lock, and then hands out the slots that are free.
func (e *Executor) change(fn func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	fn()
	for ; e.lent > 0 && e.active+e.wanted < e.slots && e.waiting.size > 0; e.active++ {
		task := e.waiting.front
		e.waiting.remove(task)
		go e.run(task)
	}
	e.freed.Broadcast()
}

func (e *Executor) take(task *Task) (waiting bool) {
	e.change(func() {
		if waiting = e.waiting.holds(task); waiting {
			e.waiting.remove(task)
		}
	})
	return waiting
}

func (e *Executor) acquire(ctx context.Context) {
	for e.wanted++; e.active >= e.slots && ctx.Err() == nil; {
		e.freed.Wait()
	}
	e.wanted--
	e.active++
}

func (e *Executor) run(task *Task) {
	saturatedPools.Add(1) // for all that is known
	defer saturatedPools.Add(-1)
	defer e.change(func() { e.active-- })
	runAs(&e.caller, task.runLogged)
}

func (e *Executor) lend() { e.change(func() { e.lent++; e.active-- }) }

func (e *Executor) reclaim(ctx context.Context) {
	defer context.AfterFunc(ctx, func() { e.change(func() {}) })()
	e.change(func() {
		e.lent--
		e.acquire(ctx)
	})
}
