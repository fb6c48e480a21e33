// Package pool is the limiter behind every scheduler: a cap on running tasks,
// one shared bounded FIFO queue, and a submit that never blocks.
//
// Invariants, all under Pool.mu:
//   - running + list.len() <= Workers + Queue, apart from tasks that yield or have lent their slots.
//   - While a task waits and a slot is free, one goroutine is the spinning worker: it is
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
	"sync/atomic"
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
	Spare       int           // how many stay all the same, until DismissSpare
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
	spinning bool
	calledAt int64       // how many tasks had completed when a new goroutine was made the spinning worker
	streak   int         // tasks that one worker has taken since the spinning worker was last needed
	hot      atomic.Bool // the streak is long
	phase    phase

	enqueued, taken     int64
	completed, rejected int64
	waits               waits
	workers             int
	idle                *idleWorker   // a stack, so that the coldest expire
	resting             int           // how many are in it
	stopped             chan struct{} // made by Shutdown, closed by the last worker

	Config
	labels context.Context
	spawn  func() // work, as a value that a go statement need not allocate

	caller    caller
	id        callerID        // in the stacks of its workers; 0 if it has none, or no name
	saturated bool            // it has been full since it last had no workers
	returning []chan struct{} // tasks that have lent their slots, and want them back
}

// New returns a pool with no goroutines. Those of a pool without a name keep
// the pprof labels of whoever submits.
func New(config Config) *Pool {
	p := &Pool{Config: config}
	p.spawn = p.start
	p.Queue = min(p.Queue, math.MaxInt-p.Workers)
	p.caller.name = p.Name
	if !p.NonBlocking {
		p.caller.elastic = p
	}
	if p.Name != "" {
		p.labels = pprof.WithLabels(context.Background(), pprof.Labels("scheduler", p.Name))
	}
	return p
}

// Submit accepts t, or returns an error that wraps ErrRejected.
func (p *Pool) Submit(t *Task) error {
	if p.mu.Lock(); !p.admits(p.Queue) {
		return p.refuseAndUnlock()
	}
	p.enqueueAndUnlock(t)
	return nil
}

// SubmitFunc is Submit for a plain function.
func (p *Pool) SubmitFunc(f Func) error {
	if p.mu.Lock(); !p.admits(p.Queue) {
		return p.refuseAndUnlock()
	}
	p.recount()
	p.list.ring.Push(f)
	p.wakeAndUnlock()
	return nil
}

// Offer accepts job only if a slot is free. A refusal is not a rejection.
func (p *Pool) Offer(job Job) bool { return p.offer(job, 0) }

// OfferOwn is Offer for a running task that is about to return, whose slot counts as free.
func (p *Pool) OfferOwn(job Job) bool { return p.offer(job, 1) }

func (p *Pool) offer(job Job, freeing int) bool {
	if p.mu.Lock(); !p.admits(freeing) {
		p.mu.Unlock()
		return false
	}
	p.recount()
	p.enqueued++
	p.list.ring.Push(job)
	p.wakeAndUnlock()
	return true
}

// queued is how many tasks have no slot or, below zero, how many slots are free.
func (p *Pool) queued() int { return p.running + p.list.len() - p.Workers }

func (p *Pool) admits(room int) bool { return p.phase == open && p.queued() < room }

func (p *Pool) refuseAndUnlock() error {
	p.rejected++
	full, queued := p.phase == open, p.queued()+1
	p.mu.Unlock()
	if full {
		return fmt.Errorf("%w: scheduler %q is full: %d running, %d queued, room for %d",
			ErrRejected, p.Name, p.Workers, queued, p.Queue)
	}
	return p.closedError()
}

func (p *Pool) enqueueAndUnlock(t *Task) {
	p.recount()
	p.enqueued++
	p.list.push(t)
	p.wakeAndUnlock()
}

func (p *Pool) closedError() error {
	return fmt.Errorf("%w: scheduler %q is closed", ErrRejected, p.Name)
}

// Contended reports whether a long-running task should give up its slot, and
// fails once the pool is closed.
func (p *Pool) Contended() (bool, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.phase == closed {
		return false, p.closedError()
	}
	return p.queued() > 0, nil
}

// Requeue puts the rest of a running task at the back of the queue. The bound
// does not apply, because the caller is about to free a slot.
func (p *Pool) Requeue(t *Task) {
	p.mu.Lock()
	p.enqueueAndUnlock(t)
}

// Withdraw takes t out of the queue, and reports whether it was still there.
func (p *Pool) Withdraw(t *Task) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	held := p.list.tasks.holds(t)
	if held {
		p.recount()
		p.list.remove(t)
	}
	return held
}

// Continue lets a running task go on as a new one, in its own slot. It reports false
// if other tasks wait, or if the pool takes no more or promises a new goroutine.
func (p *Pool) Continue() bool {
	p.mu.Lock()
	ok := p.phase == open && p.queued() <= 0 && len(p.returning) == 0 && !p.Fresh
	if ok {
		p.completed++
	}
	p.mu.Unlock()
	p.label()
	return ok
}

// label undoes what a callback's pprof.Do has left on the goroutine.
func (p *Pool) label() {
	if p.labels != nil {
		pprof.SetGoroutineLabels(p.labels)
	}
}

// Hot reports whether one worker has been keeping up with the whole queue. The Pool may be nil.
func (p *Pool) Hot() bool { return p != nil && p.hot.Load() }
