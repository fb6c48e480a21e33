package pool

import "sync/atomic"

// A solo lets a lone task pass through a pool at rest with no lock and no queue.
// Whoever takes the lock meanwhile first makes that task an ordinary running one.
//
// Invariant: unless the state is ordinary, the pool is open and its own fields
// show no worker and no task.
type solo struct {
	state atomic.Int64 // a mode, plus oneCompleted for each task that the pool has not counted
	job   Runner
	spawn func()
}

const (
	ordinary = iota
	atRest
	alone
	oneCompleted = 4
)

// start reports whether the pool was at rest, and job is on its way.
func (s *solo) start(job Runner) bool {
	if !s.change(atRest, alone, 0) {
		return false
	}
	s.job = job
	go s.spawn()
	return true
}

func (s *solo) take() (job Runner) {
	job, s.job = s.job, nil
	return job
}

// finish reports whether the job has stayed alone, so that nothing is left to do.
func (s *solo) finish() bool { return s.change(alone, atRest, oneCompleted) }

func (s *solo) change(from, to, completed int64) bool {
	state := s.state.Load()
	return state%oneCompleted == from && s.state.CompareAndSwap(state, state-from+to+completed)
}

// lock is mu.Lock for a caller that may find the pool at rest: anybody but a worker.
func (p *Pool) lock() {
	if p.mu.Lock(); p.solo.state.Load() != ordinary {
		p.endSolo()
	}
}

func (p *Pool) endSolo() {
	state := p.solo.state.Swap(ordinary)
	if p.completed += state / oneCompleted; state%oneCompleted == alone {
		p.workers, p.running = 1, 1
	}
}
