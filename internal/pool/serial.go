package pool

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/millrace-go/millrace/internal/clock"
)

// serialBudget is how many tasks a Serial runs before it lets others have its slot.
const serialBudget = 64

// A Serial runs its tasks in order, one at a time, as one task of a parent.
//
// Invariants, all under mu:
//   - While tasks wait it is active: its turn is in the parent's queue, or running.
//   - It holds at most one task more than its queue, the running one included.
type Serial struct {
	parent *Target
	turn   Task

	mu      sync.Mutex
	list    taskList
	stats   Stats
	phase   phase
	active  bool
	stopped chan struct{} // made by Shutdown, closed when it is no longer active
}

// NewSerial returns an idle Serial.
func NewSerial(name string, parent *Target, queue int) *Serial {
	s := &Serial{parent: parent, stats: Stats{Name: name, MaxWorkers: 1, MaxQueued: queue}}
	s.turn.Job = (*serialTurn)(s)
	return s
}

// Schedule implements Scheduler.
func (s *Serial) Schedule(task func()) error { return s.Submit(&Task{Job: Func(task)}) }

// Submit accepts t, or returns an error that wraps ErrRejected.
func (s *Serial) Submit(t *Task) error {
	s.mu.Lock()
	if err := s.refusal(); err != nil {
		s.stats.Rejected++
		s.mu.Unlock()
		return err
	}
	t.stamp = int64(clock.Now())
	s.list.push(t)
	wasActive := s.active
	s.active = true
	s.mu.Unlock()
	if wasActive {
		return nil
	}
	err := s.parent.Submit(&s.turn)
	if err != nil && !s.drop(err, t) {
		return nil // Close came first, and has told the task
	}
	return err
}

func (s *Serial) refusal() error {
	if s.phase != open {
		return serialClosedError(s.stats.Name)
	}
	if queued := s.stats.Running + s.list.size; queued > s.stats.MaxQueued {
		return fmt.Errorf("%w: worker %q is full: %d queued, room for %d", ErrRejected, s.stats.Name, queued, s.stats.MaxQueued)
	}
	return nil
}

func serialClosedError(name string) error {
	return fmt.Errorf("%w: worker %q is closed", ErrRejected, name)
}

// Withdraw takes t out of the queue, if it is still there.
func (s *Serial) Withdraw(t *Task) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.list.holds(t) {
		s.list.remove(t)
	}
}

// Shutdown refuses new tasks and waits until the accepted ones have finished,
// or until ctx ends.
func (s *Serial) Shutdown(ctx context.Context) error {
	s.mu.Lock()
	s.phase = max(s.phase, draining)
	if !s.active {
		s.mu.Unlock()
		return nil
	}
	if s.stopped == nil {
		s.stopped = make(chan struct{})
	}
	stopped := s.stopped
	s.mu.Unlock()
	select {
	case <-stopped:
		return nil
	case <-ctx.Done():
		stats := s.Stats()
		return fmt.Errorf("millrace: worker %q still has %d running and %d queued: %w",
			stats.Name, stats.Running, stats.Queued, context.Cause(ctx))
	}
}

// Close refuses new tasks and rejects those that have not started.
func (s *Serial) Close() {
	s.mu.Lock()
	s.phase = closed
	s.rejectAllAndUnlock(serialClosedError(s.stats.Name))
}

// Stats returns a snapshot.
func (s *Serial) Stats() Stats {
	s.mu.Lock()
	defer s.mu.Unlock()
	stats := s.stats
	stats.Workers, stats.Queued = stats.Running, s.list.size
	return stats
}

// drop rejects the tasks of a turn that the parent will not run. It spares the
// call to own, whose submitter is still there to tell, and reports whether it did.
func (s *Serial) drop(err error, own *Task) (spared bool) {
	s.mu.Lock()
	if spared = own != nil && s.list.holds(own); spared {
		s.list.remove(own)
		s.stats.Rejected++
	}
	s.rest()
	s.rejectAllAndUnlock(err)
	return spared
}

func (s *Serial) rejectAllAndUnlock(err error) {
	var dropped []Job
	for s.list.size > 0 {
		dropped = append(dropped, s.list.front.Job)
		s.list.remove(s.list.front)
		s.stats.Rejected++
	}
	s.mu.Unlock()
	rejectAll(dropped, err)
}

func (s *Serial) rest() {
	if s.active = false; s.stopped != nil {
		close(s.stopped)
		s.stopped = nil
	}
}

// serialTurn is a Serial as its parent sees it.
type serialTurn Serial

func (t *serialTurn) Reject(err error) { (*Serial)(t).drop(err, nil) }

func (t *serialTurn) Run() {
	s := (*Serial)(t)
	runAs(&caller{name: s.stats.Name}, s.runTasks)
}

func (s *Serial) runTasks() {
	returned := false
	defer func() {
		if !returned { // a task called Goexit, so the rest need another goroutine
			s.resubmit()
		}
	}()
	for ran := 1; s.runNext(); ran++ {
		if ran%serialBudget == 0 && s.yield() {
			break
		}
	}
	returned = true
}

// runNext reports whether there was a task. If not, the turn is over.
func (s *Serial) runNext() bool {
	s.mu.Lock()
	t := s.list.front
	if t == nil {
		s.rest()
		s.mu.Unlock()
		return false
	}
	job := t.Job
	s.list.remove(t)
	s.stats.Running = 1
	s.stats.QueueTime += clock.Now() - time.Duration(t.stamp)
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.stats.Running = 0
		s.stats.Completed++
	}()
	RunLogged(job.Run)
	return true
}

// yield reports whether it has given up the turn, because the parent has tasks
// waiting or is closed.
func (s *Serial) yield() bool {
	limiter := s.parent.Limiter()
	if limiter == nil {
		return false
	}
	contended, err := limiter.Contended()
	if err != nil {
		s.drop(err, nil)
	} else if contended {
		s.resubmit()
	}
	return contended || err != nil
}

func (s *Serial) resubmit() {
	if limiter := s.parent.Limiter(); limiter != nil {
		limiter.Requeue(s.parent.Decorated(&s.turn))
	} else if err := s.parent.Submit(&s.turn); err != nil {
		s.drop(err, nil)
	}
}
