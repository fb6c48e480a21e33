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

// Call is Task as a callback that looks at its context.
func (j Job) Call(ctx context.Context, i int) (int, error) { return j.Task(i), Cancelled(ctx) }

// Try is Call as a callback of rill.
func (j Job) Try(ctx context.Context) func(int) (int, error) {
	return func(i int) (int, error) { return j.Call(ctx, i) }
}

func (j Job) addTo(ctx context.Context, sum *atomic.Int64, i int) error {
	v, err := j.Call(ctx, i)
	sum.Add(int64(v))
	return err
}

// On makes each call a Mono that runs on scheduler.
func (j Job) On(scheduler schedulers.Scheduler) func(int) mono.Mono[int] {
	task := j.Task
	return func(i int) mono.Mono[int] {
		return mono.FromFunc(func(ctx context.Context) (int, error) { return task(i), Cancelled(ctx) }).SubscribeOn(scheduler)
	}
}

// FlatMap subscribes to a Mono on the shared bounded elastic scheduler for each call.
func (j Job) FlatMap(t *measure.Trial) (int, error) {
	return SumContext(t.Ctx, flux.Range(0, t.N).FlatMap(j.On(schedulers.BoundedElastic()), j.Concurrency))
}

// MapAsync uses the operator of that name.
func (j Job) MapAsync(t *measure.Trial) (int, error) {
	return SumContext(t.Ctx, flux.Range(0, t.N).MapAsync(j.Call, j.Concurrency))
}

// MapAsyncUnordered uses the operator of that name.
func (j Job) MapAsyncUnordered(t *measure.Trial) (int, error) {
	return SumContext(t.Ctx, flux.Range(0, t.N).MapAsyncUnordered(j.Call, j.Concurrency))
}

// Conc uses a pool of sourcegraph/conc.
func (j Job) Conc(t *measure.Trial) (int, error) {
	var sum atomic.Int64
	workers := pool.New().WithMaxGoroutines(j.Concurrency).WithContext(t.Ctx).WithCancelOnError()
	for i := range t.N {
		workers.Go(func(ctx context.Context) error { return j.addTo(ctx, &sum, i) })
	}
	err := workers.Wait()
	return int(sum.Load()), err
}

// ErrGroup uses an errgroup with a limit.
func (j Job) ErrGroup(t *measure.Trial) (int, error) {
	var sum atomic.Int64
	group, ctx := errgroup.WithContext(t.Ctx)
	group.SetLimit(j.Concurrency)
	for i := range t.N {
		group.Go(func() error { return j.addTo(ctx, &sum, i) })
	}
	err := group.Wait()
	return int(sum.Load()), err
}

// Rill uses rill.Map, which like Millrace hands the results to one consumer.
func (j Job) Rill(t *measure.Trial) (int, error) {
	return RillSum(rill.Map(RillRange(t.Ctx, 0, t.N), j.Concurrency, j.Try(t.Ctx)))
}

// RillForEach ends the stream in the workers, which spares rill an unbuffered channel.
func (j Job) RillForEach(t *measure.Trial) (int, error) {
	var sum atomic.Int64
	ctx, scope := rill.WithContext(t.Ctx)
	err := rill.ForEach(RillRange(ctx, 0, t.N), j.Concurrency, func(i int) error { return j.addTo(ctx, &sum, i) }, scope)
	return int(sum.Load()), err
}

// Workers uses goroutines that read one channel and send their results to another.
func (j Job) Workers(t *measure.Trial) (sum int, _ error) {
	var workers sync.WaitGroup
	input, results := ChannelRangeContext(t.Ctx, t.N), make(chan int, ChannelSize)
	for range j.Concurrency {
		workers.Go(func() {
			for i := range input {
				if v, err := j.Call(t.Ctx, i); err == nil {
					results <- v
				}
			}
		})
	}
	go func() { workers.Wait(); close(results) }()
	for result := range results {
		sum += result
	}
	return sum, t.Ctx.Err()
}

// SummingWorkers uses goroutines that read one channel and each keep a sum of their own.
func (j Job) SummingWorkers(t *measure.Trial) (int, error) {
	var sum atomic.Int64
	var workers sync.WaitGroup
	input := ChannelRangeContext(t.Ctx, t.N)
	for range j.Concurrency {
		workers.Go(func() {
			own := 0
			for i := range input {
				if v, err := j.Call(t.Ctx, i); err == nil {
					own += v
				}
			}
			sum.Add(int64(own))
		})
	}
	workers.Wait()
	return int(sum.Load()), t.Ctx.Err()
}
