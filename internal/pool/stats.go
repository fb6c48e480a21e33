package pool

import (
	"time"

	"github.com/millrace-go/millrace/internal/clock"
)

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

// Stats returns a snapshot. A task for which a slot is free counts as running
// from the moment it is accepted, so the figures do not depend on a race.
func (p *Pool) Stats() Stats {
	p.mu.Lock()
	defer p.mu.Unlock()
	return Stats{
		Name: p.Name, MaxWorkers: p.Workers, MaxQueued: p.Queue,
		Workers: p.workers, Running: min(p.running+p.list.len(), p.Workers), Queued: max(0, p.queued()),
		Completed: p.completed, Rejected: p.rejected, QueueTime: p.waits.total,
	}
}

// waits adds up the queue's length over time, which spares each task a timestamp.
type waits struct {
	total   time.Duration
	since   time.Duration // the last reading of the clock; zero if the queue was empty after it
	rapid   bool          // the last changes came within a microsecond of each other
	changes int           // since that reading
}

// recount must be called before a task is added, or leaves the queue.
func (p *Pool) recount() {
	if p.queued() >= 0 {
		p.accrue()
	}
}

// accrue skips most readings while the pool is hot, or while a queue moves faster than
// the clock can be read and by a small part of its length. So the error is small beside the waits.
func (p *Pool) accrue() {
	w, queued := &p.waits, p.queued()
	if queued == 0 {
		w.since = 0
	}
	w.changes++
	hurried := p.streak >= hotStreak || w.rapid && w.changes*hotStreak < queued
	if hurried && w.changes < hotStreak {
		return
	}
	now := clock.Now()
	if w.since != 0 {
		w.total += time.Duration(queued) * (now - w.since)
	}
	w.rapid = now > w.since && now-w.since < time.Duration(w.changes)*time.Microsecond
	w.since, w.changes = now, 0
}
