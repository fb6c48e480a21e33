// Package pool is the limiter behind every scheduler: a cap on running tasks,
// one shared bounded FIFO queue, and a submit that never blocks.
//
// Invariants, all under Pool.mu:
//   - running + list.size <= Workers + Queue, apart from lanes that yield.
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

	"github.com/millrace-go/millrace/internal/clock"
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

// Stats is a snapshot of a scheduler.
type Stats struct {
	Name       string
	MaxWorkers int           // the cap on Running; 0 if the scheduler has none of its own
	MaxQueued  int           // the cap on Queued
	Workers    int           // goroutines, idle ones included
	Running    int           // tasks that hold a slot
	Queued     int           // tasks that wait for a slot
	Completed  int64         // tasks that have returned or panicked
	Rejected   int64         // tasks that were refused, or dropped by Close
	QueueTime  time.Duration // the total that tasks have waited for a slot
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
	streak   int   // tasks taken since the scout was last needed
	phase    phase
	now      time.Duration // the last reading of the clock
	rapid    bool          // the last readings came within a microsecond of each other
	readings uint

	completed, rejected int64
	queueTime           time.Duration
	workers             int
	idle                *worker       // a stack, so that the coldest expire
	stopped             chan struct{} // made by Shutdown, closed by the last worker

	Config
	labels context.Context
	spawn  func() // work, as a value that a go statement need not allocate
}

// New returns a pool with no goroutines. Those of a pool without a name keep
// the pprof labels of whoever submits.
func New(config Config) *Pool {
	p := &Pool{Config: config}
	p.spawn = p.work
	p.Queue = min(p.Queue, math.MaxInt-p.Workers)
	if p.Name != "" {
		p.labels = pprof.WithLabels(context.Background(), pprof.Labels("scheduler", p.Name))
	}
	return p
}

// Submit accepts t, or returns an error that wraps ErrRejected.
func (p *Pool) Submit(t *Task) error { return p.submit(t, p.Queue) }

func (p *Pool) submit(t *Task, room int) error {
	if p.mu.Lock(); !p.admits(room) {
		return p.refuseAndUnlock(room)
	}
	p.enqueueAndUnlock(t)
	return nil
}

// SubmitFunc is Submit for a plain function.
func (p *Pool) SubmitFunc(f Func) error {
	if p.mu.Lock(); !p.admits(p.Queue) {
		return p.refuseAndUnlock(p.Queue)
	}
	p.list.pushFunc(f, p.startOfWait())
	p.scoutAndUnlock()
	return nil
}

// SubmitAll empties b into the queue, for a running task that is about to return.
// A task that does not fit is rejected.
func (p *Pool) SubmitAll(b *Batch) {
	p.mu.Lock()
	if p.phase == open && b.list.size-min(1, p.Queue) <= p.Workers-p.running-p.list.size {
		p.list.splice(&b.list)
		p.scoutAndUnlock()
		return
	}
	p.mu.Unlock()
	for b.list.size > 0 {
		t := b.list.front
		b.list.remove(t)
		if err := p.Submit(t); err != nil {
			t.Job.Reject(err)
		}
	}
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
	if p.mu.Lock(); !p.admits(freeing) {
		p.mu.Unlock()
		return false
	}
	p.enqueueAndUnlock(t)
	return true
}

// excess is how many tasks would wait for a slot, with one more.
func (p *Pool) excess() int { return p.running + p.list.size + 1 - p.Workers }

func (p *Pool) admits(room int) bool { return p.phase == open && p.excess() <= room }

func (p *Pool) refuseAndUnlock(room int) error {
	p.rejected++
	full, queued := p.phase == open, p.excess()
	p.mu.Unlock()
	if full {
		return fmt.Errorf("%w: scheduler %q is full: %d running, %d queued, room for %d",
			ErrRejected, p.Name, p.Workers, queued, room)
	}
	return p.closedError()
}

func (p *Pool) enqueueAndUnlock(t *Task) {
	p.list.push(t, p.startOfWait())
	p.scoutAndUnlock()
}

// startOfWait is zero for a task that has a slot.
func (p *Pool) startOfWait() time.Duration {
	if p.excess() <= 0 {
		return 0
	}
	return p.readClock()
}

// endOfWait accounts for a job that has left the queue.
func (p *Pool) endOfWait(job Job, queuedAt time.Duration) Job {
	if queuedAt != 0 {
		p.queueTime += p.readClock() - queuedAt
	}
	return job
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
	return p.running+p.list.size > p.Workers, nil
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
		p.endOfWait(p.list.remove(t))
	}
	return held
}

// readClock skips most readings while the pool is brisk, or while a long queue moves
// faster than the clock can be read. Either way the error is small beside the waits.
func (p *Pool) readClock() time.Duration {
	hurried := p.streak >= briskStreak || p.rapid && p.list.size >= longQueue
	if p.readings++; !hurried || p.readings >= briskStreak || p.now == 0 {
		now := clock.Now()
		p.rapid = now > p.now && now-p.now < time.Duration(p.readings)*time.Microsecond
		p.now, p.readings = now, 0
	}
	return p.now
}

const longQueue = 1024

// Stats returns a snapshot. A task for which a slot is free counts as running
// from the moment it is accepted, so the figures do not depend on a race.
func (p *Pool) Stats() Stats {
	p.mu.Lock()
	defer p.mu.Unlock()
	tasks := p.running + p.list.size
	return Stats{
		Name: p.Name, MaxWorkers: p.Workers, MaxQueued: p.Queue,
		Workers: p.workers, Running: min(tasks, p.Workers), Queued: max(0, tasks-p.Workers),
		Completed: p.completed, Rejected: p.rejected, QueueTime: p.queueTime,
	}
}
