package pool

import (
	"runtime"
	"runtime/pprof"
)

// A second goroutine makes a run of very short tasks slower, because the two
// fight over the same cache lines. So a scout that sees the queue moving this
// fast only watches it, and a worker that finds another keeping up, or keeps
// meeting it at the lock, steps back to watch.
const (
	briskMoves    = 3  // in each microsecond of a watch
	longestWatch  = 16 // in microseconds
	briskStreak   = 32 // tasks that one worker takes under the scout's eyes to make a pool brisk
	scoutPatience = 32 // watches of an empty queue before the scout of a brisk pool leaves
	crowdedStreak = 4  // collisions at the lock that make a worker step back
)

// scoutAndUnlock keeps the invariant that waiting work has a scout.
func (p *Pool) scoutAndUnlock() {
	if p.scouting || p.list.len() == 0 || p.running >= p.Workers {
		p.mu.Unlock()
		return
	}
	p.scouting = true
	if p.idle != nil {
		p.idle.call()
		p.mu.Unlock()
		return
	}
	p.workers++
	p.calledAt = p.completed
	p.mu.Unlock()
	go p.spawn()
}

// work is a goroutine's whole life. It starts with the job of a solo, or else as the scout.
func (p *Pool) work(first Runner) {
	var self *idler
	returned := false
	defer func() {
		if !returned { // a task took the goroutine with it
			logPanic(recover())
			p.lock()
			p.finish()
			p.retireAndUnlock(self)
		}
	}()
	if p.labels != nil {
		pprof.SetGoroutineLabels(p.labels)
	}
	if first == nil {
		p.mu.Lock()
		p.watch(p.calledAt)
	} else {
		first.Run()
		if returned = p.solo.finish(); returned {
			return
		}
		p.mu.Lock()
		p.finish()
	}
	for {
		if crowded := p.runTasks(); crowded && !p.scouting {
			p.scouting = true
			p.watch(-1)
			continue
		}
		if p.IdleTTL == 0 || p.phase != open {
			break
		}
		if self == nil {
			self = p.newIdler()
		}
		completed := p.completed
		if !self.rest() {
			break
		}
		p.watch(completed)
	}
	returned = true
	p.retireAndUnlock(self)
}

// watch returns, as a scout no more, once another worker would be of use.
func (p *Pool) watch(completedAtCall int64) {
	brisk := p.completed != completedAtCall && !p.Fresh
	for length, patience := 1, scoutPatience; brisk && p.running > 0; length = min(2*length, longestWatch) {
		empty := p.list.len() == 0
		if empty && p.streak < briskStreak {
			break
		}
		moves := p.moves()
		p.mu.Unlock()
		Dawdle(length)
		if length == longestWatch {
			runtime.Gosched()
		}
		p.mu.Lock()
		if brisk = p.moves()-moves >= int64(length*briskMoves); brisk {
			patience = scoutPatience
		} else if empty { // nothing was kept waiting, and a brisk pool may be in a round
			patience--
			brisk = patience > 0
		}
	}
	p.scouting, p.streak = false, 0
}

// moves counts Tasks that come as well as those that return: a worker that is
// answering a backlog of calls completes nothing, but is about to catch up.
func (p *Pool) moves() int64 { return p.completed + p.enqueued }

// runTasks works through the queue, and reports whether it stopped because
// other workers are getting through it faster without this one.
func (p *Pool) runTasks() (crowded bool) {
	for collisions, mine := 0, p.taken; p.list.len() > 0 && p.running < p.Workers; mine++ {
		shared := p.taken != mine
		if p.running > 0 && (collisions >= crowdedStreak || shared && p.streak >= briskStreak) {
			return true
		}
		if shared {
			p.streak, mine = 0, p.taken
		}
		if p.scouting {
			p.streak++
		}
		job := p.list.popFront(p.streak >= briskStreak)
		p.running++
		p.taken++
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
	if p.queued() > 0 {
		p.accrue()
	}
	p.running--
	p.completed++
}

func (p *Pool) retireAndUnlock(self *idler) {
	if p.workers--; self != nil {
		self.expiry.Release()
	}
	empty := p.workers == 0 && p.list.len() == 0
	if empty && p.stopped != nil {
		close(p.stopped)
		p.stopped = nil
	}
	if empty && p.phase == open && p.IdleTTL == 0 && !p.Fresh {
		p.solo.state.Store(atRest)
	}
	p.scoutAndUnlock()
}
