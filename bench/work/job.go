package work

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/destel/rill"
	"github.com/sourcegraph/conc/pool"
	"golang.org/x/sync/errgroup"

	"github.com/millrace-go/millrace/bench/measure"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/schedulers"
)

// A Job calls Task with 0 to N-1, Concurrency calls at a time, and adds up the
// results. Each method is one way to do that.
type Job struct {
	Task        func(int) int
	Concurrency int
}

// Call is Task as a callback of Millrace.
func (j Job) Call(_ context.Context, i int) (int, error) { return j.Task(i), nil }

// Try is Task as a callback of rill.
func (j Job) Try(i int) (int, error) { return j.Task(i), nil }

// On makes each call a Mono that runs on scheduler.
func (j Job) On(scheduler schedulers.Scheduler) func(int) mono.Mono[int] {
	task := j.Task
	return func(i int) mono.Mono[int] {
		return mono.FromFunc(func(context.Context) (int, error) { return task(i), nil }).SubscribeOn(scheduler)
	}
}

// FlatMap subscribes to a Mono on the shared bounded elastic scheduler for each call.
func (j Job) FlatMap(t *measure.Trial) (int, error) {
	return Sum(flux.Range(0, t.N).FlatMap(j.On(schedulers.BoundedElastic()), j.Concurrency))
}

// MapAsync uses the operator of that name.
func (j Job) MapAsync(t *measure.Trial) (int, error) {
	return Sum(flux.Range(0, t.N).MapAsync(j.Call, j.Concurrency))
}

// MapAsyncUnordered uses the operator of that name.
func (j Job) MapAsyncUnordered(t *measure.Trial) (int, error) {
	return Sum(flux.Range(0, t.N).MapAsyncUnordered(j.Call, j.Concurrency))
}

// Conc uses a pool of sourcegraph/conc.
func (j Job) Conc(t *measure.Trial) (int, error) {
	var sum atomic.Int64
	workers := pool.New().WithMaxGoroutines(j.Concurrency)
	for i := range t.N {
		workers.Go(func() { sum.Add(int64(j.Task(i))) })
	}
	workers.Wait()
	return int(sum.Load()), nil
}

// ErrGroup uses an errgroup with a limit.
func (j Job) ErrGroup(t *measure.Trial) (int, error) {
	var sum atomic.Int64
	var group errgroup.Group
	group.SetLimit(j.Concurrency)
	for i := range t.N {
		group.Go(func() error { sum.Add(int64(j.Task(i))); return nil })
	}
	err := group.Wait()
	return int(sum.Load()), err
}

// Rill uses rill.Map, which like Millrace hands the results to one consumer.
func (j Job) Rill(t *measure.Trial) (int, error) {
	return RillSum(rill.Map(RillRange(0, t.N), j.Concurrency, j.Try))
}

// RillForEach ends the stream in the workers, which spares rill an unbuffered channel.
func (j Job) RillForEach(t *measure.Trial) (int, error) {
	var sum atomic.Int64
	err := rill.ForEach(RillRange(0, t.N), j.Concurrency, func(i int) error { sum.Add(int64(j.Task(i))); return nil })
	return int(sum.Load()), err
}

// Workers uses goroutines that read one channel and send their results to another.
func (j Job) Workers(t *measure.Trial) (sum int, _ error) {
	var workers sync.WaitGroup
	input, results := ChannelRange(t.N), make(chan int, ChannelSize)
	for range j.Concurrency {
		workers.Go(func() {
			for i := range input {
				results <- j.Task(i)
			}
		})
	}
	go func() { workers.Wait(); close(results) }()
	for result := range results {
		sum += result
	}
	return sum, nil
}

// SummingWorkers uses goroutines that read one channel and each keep a sum of their own.
func (j Job) SummingWorkers(t *measure.Trial) (int, error) {
	var sum atomic.Int64
	var workers sync.WaitGroup
	input := ChannelRange(t.N)
	for range j.Concurrency {
		workers.Go(func() {
			own := 0
			for i := range input {
				own += j.Task(i)
			}
			sum.Add(int64(own))
		})
	}
	workers.Wait()
	return int(sum.Load()), nil
}
