// Package pool is the limiter behind every scheduler: a cap on running tasks,
// one shared bounded FIFO queue, and a submit that never blocks.
//
// Invariants, all under Pool.mu, which only a solo goes past:
//   - running + list.len() <= Workers + Queue, apart from lanes that yield.
//   - While a task waits and a slot is free, one goroutine is the scout: it is
//     on its way to the queue. So tasks that block each get a goroutine, and a
//     burst of short ones costs one wake-up.
//   - A slot is free when its task returns, and no sooner.
package pool

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime/pprof"
	"sync"
	"time"
)

// ErrRejected is the error of a scheduler that cannot take a task.
var ErrRejected = errors.New("millrace: task rejected")

// Config sets up a Pool.
type Config struct {
	Name        string
	Workers     int           // the most tasks that run at once
	Queue       int           // the most tasks that wait
	IdleTTL     time.Duration // how long an idle goroutine stays; 0 is not at all
	NonBlocking bool          // its tasks must not wait for other streams
	Fresh       bool          // each task gets a new goroutine
}

type phase uint8

const (
	open phase = iota
	draining
	closed
)

// A Pool runs tasks on plain goroutines.
type Pool struct {
	mu       sync.Mutex
	list     waitlist
	running  int
	scouting bool
	calledAt int64 // how many tasks had completed when a new goroutine was made the scout
	streak   int   // tasks that one worker has taken since the scout was last needed
	phase    phase

	enqueued, taken     int64
	completed, rejected int64
	waits               waits
	workers             int
	idle                *idler        // a stack, so that the coldest expire
	stopped             chan struct{} // made by Shutdown, closed by the last worker

	Config
	labels context.Context
	spawn  func() // work, as a value that a go statement need not allocate
	solo   solo
}

// New returns a pool with no goroutines. Those of a pool without a name keep
// the pprof labels of whoever submits.
func New(config Config) *Pool {
	p := &Pool{Config: config}
	p.spawn, p.solo.spawn = func() { p.work(nil) }, func() { p.work(p.solo.take()) }
	p.Queue = min(p.Queue, math.MaxInt-p.Workers)
	if p.Name != "" {
		p.labels = pprof.WithLabels(context.Background(), pprof.Labels("scheduler", p.Name))
	}
	return p
}

// Submit accepts t, or returns an error that wraps ErrRejected.
func (p *Pool) Submit(t *Task) error { return p.submit(t, p.Queue) }

func (p *Pool) submit(t *Task, room int) error {
	if p.lock(); !p.admits(room) {
		return p.refuseAndUnlock(room)
	}
	p.enqueueAndUnlock(t)
	return nil
}

// SubmitFunc is Submit for a plain function.
func (p *Pool) SubmitFunc(f Func) error {
	if p.lock(); !p.admits(p.Queue) {
		return p.refuseAndUnlock(p.Queue)
	}
	p.recount()
	p.list.pushFunc(f)
	p.scoutAndUnlock()
	return nil
}

// SubmitAll takes the lock once for all of tasks. The pool must have no cap, and never stop.
func (p *Pool) SubmitAll(tasks []*Task) {
	p.lock()
	for _, t := range tasks {
		p.list.push(t)
	}
	p.enqueued += int64(len(tasks))
	p.scoutAndUnlock()
}

// SubmitNow is Submit for a task that must not wait for a slot, because one of
// this pool's own tasks waits for it.
func (p *Pool) SubmitNow(t *Task) error {
	if err := p.submit(t, 0); err != nil {
		return fmt.Errorf("%w (a task of this scheduler is blocked on it, so waiting could deadlock)", err)
	}
	return nil
}

// Offer accepts t only if a slot is free. A refusal is not a rejection.
func (p *Pool) Offer(t *Task) bool { return p.offer(t, 0) }

// OfferOwn is Offer for a running task that is about to return, whose slot counts as free.
func (p *Pool) OfferOwn(t *Task) bool { return p.offer(t, 1) }

func (p *Pool) offer(t *Task, freeing int) bool {
	if p.lock(); !p.admits(freeing) {
		p.mu.Unlock()
		return false
	}
	p.enqueueAndUnlock(t)
	return true
}

// queued is how many tasks have no slot or, below zero, how many slots are free.
func (p *Pool) queued() int { return p.running + p.list.len() - p.Workers }

func (p *Pool) admits(room int) bool { return p.phase == open && p.queued() < room }

func (p *Pool) refuseAndUnlock(room int) error {
	p.rejected++
	full, queued := p.phase == open, p.queued()+1
	p.mu.Unlock()
	if full {
		return fmt.Errorf("%w: scheduler %q is full: %d running, %d queued, room for %d",
			ErrRejected, p.Name, p.Workers, queued, room)
	}
	return p.closedError()
}

func (p *Pool) enqueueAndUnlock(t *Task) {
	p.recount()
	p.enqueued++
	p.list.push(t)
	p.scoutAndUnlock()
}

func (p *Pool) closedError() error {
	return fmt.Errorf("%w: scheduler %q is closed", ErrRejected, p.Name)
}

// Contended reports whether a long-running task should give up its slot, and
// fails once the pool is closed.
func (p *Pool) Contended() (bool, error) {
	p.lock()
	defer p.mu.Unlock()
	if p.phase == closed {
		return false, p.closedError()
	}
	return p.queued() > 0, nil
}

// Requeue puts the rest of a running task at the back of the queue. The bound
// does not apply, because the caller is about to free a slot.
func (p *Pool) Requeue(t *Task) {
	p.lock()
	p.enqueueAndUnlock(t)
}

// Withdraw takes t out of the queue, and reports whether it was still there.
func (p *Pool) Withdraw(t *Task) bool {
	p.lock()
	defer p.mu.Unlock()
	held := p.list.tasks.holds(t)
	if held {
		p.recount()
		p.list.remove(t)
	}
	return held
}
