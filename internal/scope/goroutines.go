package scope

import (
	"cmp"
	"math"

	"github.com/millrace-go/millrace/internal/pool"
)

const (
	// spareGoroutines is how many a blocking call keeps for its next tasks. Any other
	// subscription holds none while it is idle.
	spareGoroutines = 2
	// unsharedTasks is how many tasks of streams get a new goroutine before a pool pays.
	unsharedTasks = 3
)

// ShareGoroutines makes the subscription's calls on plain goroutines go through a pool
// with no cap, so that a goroutine whose call has returned takes the next.
func (s *Scope) ShareGoroutines() {
	r := s.waits.run
	x := r.extras()
	if x.pool.Load() != nil {
		return
	}
	config := pool.Config{Workers: math.MaxInt}
	if r.tasks.Load() > 0 {
		config.Spare = spareGoroutines
	}
	x.pool.CompareAndSwap(nil, &pool.Target{Pool: pool.New(config), Anywhere: true})
	if r.ended.Load() {
		x.dismissSpare()
	}
}

func (x *extras) dismissSpare() {
	if shared := x.pool.Load(); shared != nil {
		shared.Pool.DismissSpare()
	}
}

// Goroutines returns where such calls go.
func (s *Scope) Goroutines() *pool.Target {
	if x := s.waits.run.more.Load(); x != nil {
		return cmp.Or(x.pool.Load(), pool.Goroutines)
	}
	return pool.Goroutines
}

// Submit is target.Submit. A blocking call that keeps starting goroutines uses its spare ones.
func (s *Scope) Submit(target *pool.Target, task *pool.Task) error {
	if target != pool.Goroutines || !s.waits.run.reusesGoroutines() {
		return target.Submit(task)
	}
	s.ShareGoroutines()
	s.Goroutines().Offer(task.Job) // a pool with no cap refuses nothing
	return nil
}

// reusesGoroutines counts a task, and reports whether it should go to the pool.
func (r *run) reusesGoroutines() bool {
	tasks := r.tasks.Load()
	if tasks > 0 && tasks <= unsharedTasks {
		r.tasks.Add(1)
	}
	return tasks > unsharedTasks
}
