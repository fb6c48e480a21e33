package schedulers

import (
	"context"
	"math"
	"time"

	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/pool"
)

const (
	defaultQueuePerWorker = 100_000
	defaultIdleTTL        = time.Minute
)

// A Pool is a scheduler of your own, which you stop with Shutdown or Close.
type Pool struct{ executor }

func newPool(config pool.Config) *Pool {
	p := new(Pool)
	p.init(p, pool.Target{Name: config.Name, Pool: pool.New(config)}, nil)
	return p
}

// NewSingle returns a scheduler that runs one task at a time, in order, and
// queues up to 100,000. It is for work that does not block.
func NewSingle(name string) *Pool { return newPool(parallelConfig("NewSingle", name, 1)) }

// NewParallel returns a scheduler that runs up to workers tasks at a time, and
// queues up to 100,000 for each. It is for work that does not block.
func NewParallel(name string, workers int) *Pool {
	return newPool(parallelConfig("NewParallel", name, workers))
}

func parallelConfig(constructor, name string, workers int) pool.Config {
	config := boundedConfig(constructor, name, workers, defaultQueuePerWorker)
	config.NonBlocking = true
	return config
}

// NewBoundedElastic returns a scheduler for work that blocks. It runs up to
// workers tasks at a time, and queues up to workers x queuePerWorker in one
// shared queue. Goroutines are made on demand, reused, and let go when they
// have been idle for a minute, or for [IdleTTL].
func NewBoundedElastic(name string, workers, queuePerWorker int, options ...Option) *Pool {
	config := boundedConfig("NewBoundedElastic", name, workers, queuePerWorker)
	config.IdleTTL = defaultIdleTTL
	for _, option := range options {
		option.apply(&config)
	}
	return newPool(config)
}

// NewPerTask returns a scheduler that gives each task a new goroutine. It runs
// up to limit at a time, and queues up to queue more.
func NewPerTask(name string, limit, queue int) *Pool {
	checkName("NewPerTask", name).AtLeast("limit", limit, 1).AtLeast("queue", queue, 0).Must()
	return newPool(pool.Config{Name: name, Workers: limit, Queue: queue, Fresh: true})
}

func boundedConfig(constructor, name string, workers, queuePerWorker int) pool.Config {
	checkName(constructor, name).AtLeast("workers", workers, 1).AtLeast("queuePerWorker", queuePerWorker, 0).Must()
	return pool.Config{Name: name, Workers: workers, Queue: workers * min(queuePerWorker, math.MaxInt/workers)}
}

func checkName(constructor, name string) fault.Args {
	return fault.Check(constructor).That(name != "", "name", "empty", "one to show in errors and profiles")
}

// An Option adjusts [NewBoundedElastic].
type Option struct{ apply func(*pool.Config) }

// IdleTTL sets how long an idle goroutine stays. With 0, none does.
func IdleTTL(d time.Duration) Option {
	fault.Check("IdleTTL").AtLeast("d", d, 0).Must()
	return Option{func(config *pool.Config) { config.IdleTTL = d }}
}

// Shutdown refuses new tasks and waits until the running and queued ones have
// finished. If ctx ends first, it returns an error that wraps the cause, and
// the tasks go on; call Close to drop those that are still queued.
func (p *Pool) Shutdown(ctx context.Context) error { return p.target.Pool.Shutdown(ctx) }

// Close refuses new tasks and drops the queued ones, whose subscribers get
// [ErrRejected]. It does not wait for the running ones.
func (p *Pool) Close() { p.target.Pool.Close() }
