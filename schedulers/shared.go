package schedulers

import (
	"runtime"

	"github.com/millrace-go/millrace/internal/pool"
)

var (
	immediate = newExecutor(pool.Target{Name: "immediate", InPlace: true}, nil)

	single = newShared("single", func(name string) pool.Config {
		return parallelConfig("Single", name, 1)
	})
	parallel = newShared("parallel", func(name string) pool.Config {
		return parallelConfig("Parallel", name, envCount(envParallelWorkers, 1, runtime.GOMAXPROCS(0)))
	})
	boundedElastic = newShared("boundedElastic", func(name string) pool.Config {
		return boundedConfig("BoundedElastic", name,
			envCount(envElasticWorkers, 1, 10*runtime.GOMAXPROCS(0)), envCount(envElasticQueue, 0, defaultQueuePerWorker))
	})
)

// newShared returns a scheduler that is set up at first use. Nobody can close
// it, so it keeps no idle goroutine.
func newShared(name string, config func(name string) pool.Config) *Executor {
	shared := &pool.Shared{Config: func() pool.Config { return config(name) }}
	return newExecutor(pool.Target{Name: name, Shared: shared}, nil)
}

// Immediate returns the scheduler that runs each task on its caller.
func Immediate() *Executor { return immediate }

// Goroutines returns the scheduler that runs each task on a goroutine, with no cap and no
// queue. Use it when the concurrency of a stage, or a guard, is the limit.
func Goroutines() *Executor { return goroutines }

var goroutines = func() *Executor {
	e := &Executor{executor{target: *pool.Goroutines}}
	pool.Bind(&e.ref, e, pool.Goroutines)
	return e
}()

// Single returns the shared scheduler that runs one task at a time, in order.
func Single() *Executor { return single }

// Parallel returns the shared scheduler for work that does not block. It runs
// GOMAXPROCS tasks at a time, or MILLRACE_PARALLEL_WORKERS.
func Parallel() *Executor { return parallel }

// BoundedElastic returns the shared scheduler for work that blocks. It runs
// 10 x GOMAXPROCS tasks at a time, and queues 100,000 for each. The
// environment variables MILLRACE_ELASTIC_WORKERS and
// MILLRACE_ELASTIC_QUEUE_PER_WORKER override those, and are read at first use.
func BoundedElastic() *Executor { return boundedElastic }
