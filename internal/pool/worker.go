package pool

import "runtime"

// A second goroutine makes a run of very short tasks slower, because the two
// fight over the same cache lines. So a spinning worker that sees the queue moving this
// fast only watches it, and a worker that finds another keeping up, or keeps
// meeting it at the lock, steps back to watch.
const (
	hotMoves        = 1  // in each microsecond of a watch
	longestWatch    = 16 // in microseconds
	hotStreak       = 32 // tasks that one worker takes under the spinning worker's watch to make a pool hot
	spinPatience    = 32 // watches of an empty queue before the spinning worker of a hot pool leaves
	contendedStreak = 4  // collisions at the lock that make a worker step back
)

// wakeAndUnlock keeps the invariant that waiting work has a spinning worker.
func (p *Pool) wakeAndUnlock() {
	if p.spinning || p.list.len() == 0 || p.running >= p.Workers {
		p.mu.Unlock()
		return
	}
	p.spinning = true
	if p.idle != nil {
		p.idle.call()
		p.mu.Unlock()
		return
	}
	if p.workers++; p.workers == 1 {
		p.register()
	}
	p.calledAt = p.completed
	p.mu.Unlock()
	go p.spawn()
}

// start is a goroutine's whole life.
func (p *Pool) start() {
	GrowStack()
	if p.Name == "" {
		p.work()
	} else {
		p.id.mark(p.work)
	}
}

// work begins as the spinning worker.
func (p *Pool) work() {
	var self *idleWorker
	returned := false
	defer func() {
		if !returned { // a task took the goroutine with it
			logPanic(recover())
			p.mu.Lock()
			p.finish()
			p.retireAndUnlock(self)
		}
	}()
	p.mu.Lock()
	p.watch(p.calledAt)
	for {
		if contended := p.runTasks(); contended && !p.spinning {
			p.spinning = true
			p.watch(-1)
			continue
		}
		if p.IdleTTL == 0 && p.resting >= p.Spare || p.phase != open {
			break
		}
		if self == nil {
			self = p.newIdleWorker()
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

// watch returns, as spinning no more, once another worker would be of use.
func (p *Pool) watch(completedAtCall int64) {
	hot := p.completed != completedAtCall && !p.Fresh && canSpin()
	for length, patience := 1, spinPatience; hot && p.running > 0; length = min(2*length, longestWatch) {
		empty := p.list.len() == 0
		if empty && p.streak < hotStreak {
			break
		}
		moves := p.moves()
		p.mu.Unlock()
		Spin(length)
		if length == longestWatch {
			runtime.Gosched()
		}
		p.mu.Lock()
		if hot = p.moves()-moves >= int64(length*hotMoves); hot {
			patience = spinPatience
		} else if empty { // nothing was kept waiting, and a hot pool may be in a round
			patience--
			hot = patience > 0
		}
	}
	p.spinning, p.streak = false, 0
}

// moves counts Tasks that come as well as those that return: a worker that is
// answering a backlog of calls completes nothing, but is about to catch up.
func (p *Pool) moves() int64 { return p.completed + p.enqueued }

// runTasks works through the queue, and reports whether it stopped because
// other workers are getting through it faster without this one.
func (p *Pool) runTasks() (contended bool) {
	if p.NonBlocking {
		nonBlockingAtWork.Add(1)
		defer nonBlockingAtWork.Add(-1)
	}
	for collisions, mine := 0, p.taken; p.list.len() > 0 && p.running < p.Workers; mine++ {
		shared := p.taken != mine
		if p.running > 0 && (collisions >= contendedStreak || shared && p.streak >= hotStreak) {
			return true
		}
		if shared {
			p.streak, mine = 0, p.taken
		}
		if p.spinning {
			p.streak++
		}
		if hot := p.streak >= hotStreak; hot != p.hot.Load() {
			p.hot.Store(hot)
		}
		job := p.list.popFront()
		p.running++
		p.taken++
		p.noteSaturation()
		p.wakeAndUnlock()

		p.label()
		job.Run()

		if p.mu.TryLock() {
			collisions = max(0, collisions-1)
		} else {
			if collisions += 2; collisions >= contendedStreak {
				Spin(4) // so that each side gets a run of turns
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
	p.completed++
	p.freeSlot()
}

func (p *Pool) retireAndUnlock(self *idleWorker) {
	if p.workers--; self != nil {
		self.expiry.Release()
	}
	empty := p.workers == 0 && p.list.len() == 0
	if empty && p.stopped != nil {
		close(p.stopped)
		p.stopped = nil
	}
	if p.workers == 0 {
		p.unregister()
	}
	p.wakeAndUnlock()
}
