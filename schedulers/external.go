package schedulers

import (
	"sync"
	"time"

	"github.com/millrace-go/millrace/internal/clock"
	"github.com/millrace-go/millrace/internal/pool"
)

// FromExecutor returns a scheduler over another library's pool. Submit must not
// block, and must run each task that it accepts. Its error or panic becomes
// [ErrRejected], which wraps the cause.
func FromExecutor(name string, submit func(task func()) error) *Executor {
	checkName("FromExecutor", name).Given("submit", submit != nil).Must()
	x := &external{submit: pool.NewExecutor(name, submit).Schedule, stats: Stats{Name: name}}
	return newExecutor(pool.Target{Name: name, Foreign: x}, x.snapshot)
}

// external counts the tasks of an executor that keeps no Stats.
type external struct {
	submit func(func()) error
	mu     sync.Mutex
	stats  Stats
}

func (x *external) Schedule(task func()) error {
	queuedAt, accepted := clock.Now(), false
	x.count(func(s *Stats) { s.Queued++ })
	defer func() {
		if !accepted {
			x.count(func(s *Stats) { s.Queued--; s.Rejected++ })
		}
	}()
	err := x.submit(func() { x.run(task, clock.Now()-queuedAt) })
	accepted = err == nil
	return err
}

func (x *external) run(task func(), waited time.Duration) {
	x.count(func(s *Stats) { s.Queued--; s.Running++; s.QueueTime += waited })
	defer x.count(func(s *Stats) { s.Running--; s.Completed++ })
	task()
}

func (x *external) count(change func(*Stats)) {
	x.mu.Lock()
	defer x.mu.Unlock()
	change(&x.stats)
}

func (x *external) snapshot() (stats Stats) {
	x.count(func(s *Stats) { stats = *s })
	stats.Workers = stats.Running
	return stats
}
