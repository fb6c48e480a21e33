package pool

import (
	"runtime"
	"runtime/pprof"
	"time"
)

// A second goroutine makes a run of very short tasks slower, because the two
// fight over the same cache lines. So a scout that sees the queue moving this
// fast only watches it, and a worker that keeps meeting another at the lock
// steps back to watch.
const (
	briskTasks    = 3  // completed in each microsecond of a watch
	longestWatch  = 16 // in microseconds
	briskStreak   = 32 // tasks taken under the scout's eyes that make a pool brisk
	scoutPatience = 32 // watches of an empty queue before the scout of a brisk pool leaves
	crowdedStreak = 4  // collisions at the lock that make a worker step back
)

// worker is the state of a goroutine that waits in the idle stack.
type worker struct {
	wake       chan struct{} // a value makes it the scout; closing dismisses it
	timer      *time.Timer
	prev, next *worker
}

// scoutAndUnlock keeps the invariant that waiting work has a scout.
func (p *Pool) scoutAndUnlock() {
	if p.scouting || p.list.len() == 0 || p.running >= p.Workers {
		p.mu.Unlock()
		return
	}
	p.scouting = true
	if p.idle != nil {
		p.popIdle().wake <- struct{}{}
		p.mu.Unlock()
		return
	}
	p.workers++
	p.calledAt = p.completed
	p.mu.Unlock()
	go p.spawn()
}

// work is a goroutine's whole life. It starts as the scout.
func (p *Pool) work() {
	returned := false
	defer func() {
		if !returned {
			p.abort(recover())
		}
	}()
	if p.labels != nil {
		pprof.SetGoroutineLabels(p.labels)
	}
	var self *worker
	p.mu.Lock()
	for completedAtCall := p.calledAt; ; {
		p.watch(completedAtCall)
		if crowded := p.runTasks(); crowded && !p.scouting {
			p.scouting, completedAtCall = true, -1
			continue
		}
		if p.IdleTTL == 0 || p.phase != open {
			break
		}
		if self == nil {
			self = &worker{wake: make(chan struct{}, 1), timer: time.NewTimer(p.IdleTTL)}
		}
		if completedAtCall = p.completed; !p.rest(self) {
			break
		}
	}
	returned = true
	p.retireAndUnlock()
}

// watch returns, as a scout no more, once another worker would be of use.
func (p *Pool) watch(completed int64) {
	brisk := p.completed != completed && !p.Fresh
	for length, patience := 1, scoutPatience; brisk && p.running > 0; length = min(2*length, longestWatch) {
		empty := p.list.len() == 0
		if empty && p.streak < briskStreak {
			break
		}
		completed = p.completed
		p.mu.Unlock()
		Dawdle(length)
		if length == longestWatch {
			runtime.Gosched()
		}
		p.mu.Lock()
		if brisk = p.completed-completed >= int64(length*briskTasks); brisk {
			patience = scoutPatience
		} else if empty { // nothing was kept waiting, and a brisk pool may be about to get a batch
			patience--
			brisk = patience > 0
		}
	}
	p.scouting, p.streak = false, 0
}

// runTasks works through the queue, and reports whether it stopped because
// other workers are getting through it faster without this one.
func (p *Pool) runTasks() (crowded bool) {
	collisions := 0
	for p.list.len() > 0 && p.running < p.Workers {
		if collisions >= crowdedStreak && p.running > 0 {
			return true
		}
		if p.scouting {
			p.streak++
		}
		job := p.list.popFront(p.streak >= briskStreak)
		p.running++
		p.scoutAndUnlock()

		job.Run()

		if p.mu.TryLock() {
			collisions = max(0, collisions-1)
		} else {
			if collisions += 2; collisions >= crowdedStreak {
				Dawdle(4) // so that each side gets a run of turns
			}
			p.mu.Lock()
		}
		if p.finish(); p.Fresh {
			break
		}
	}
	return false
}

func (p *Pool) finish() {
	p.recount()
	p.running--
	p.completed++
}

// rest waits in the idle stack, and reports whether it was called to scout.
func (p *Pool) rest(w *worker) (called bool) {
	if w.next = p.idle; w.next != nil {
		w.next.prev = w
	}
	p.idle = w
	p.mu.Unlock()
	w.timer.Reset(p.IdleTTL)
	select {
	case _, called = <-w.wake:
		p.mu.Lock()
	case <-w.timer.C:
		p.mu.Lock()
		if p.idle == w || w.prev != nil {
			p.unlink(w)
		} else {
			_, called = <-w.wake
		}
	}
	return called
}

func (p *Pool) popIdle() *worker {
	w := p.idle
	p.unlink(w)
	return w
}

func (p *Pool) unlink(w *worker) {
	if w.prev == nil {
		p.idle = w.next
	} else {
		w.prev.next = w.next
	}
	if w.next != nil {
		w.next.prev = w.prev
	}
	w.prev, w.next = nil, nil
}

// abort frees the slot of a task that took its goroutine with it.
func (p *Pool) abort(recovered any) {
	logPanic(recovered)
	p.mu.Lock()
	p.finish()
	p.retireAndUnlock()
}

func (p *Pool) retireAndUnlock() {
	p.workers--
	if p.workers == 0 && p.list.len() == 0 && p.stopped != nil {
		close(p.stopped)
		p.stopped = nil
	}
	p.scoutAndUnlock()
}
