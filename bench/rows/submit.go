package rows

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/alitto/pond/v2"
	"github.com/panjf2000/ants/v2"

	"github.com/millrace-go/millrace/bench/measure"
	"github.com/millrace-go/millrace/bench/work"
	"github.com/millrace-go/millrace/schedulers"
)

func submit() measure.Case {
	return measure.Case{
		Row: 10, Title: "Submit empty tasks to 16 workers", Elements: 1e6, Checksum: work.Identity,
		Contenders: []measure.Contender{
			measure.Millrace(countTasks(func(ctx context.Context, n int, task func()) error {
				// Room for every task, as in pond's unbounded queue.
				pool := schedulers.NewBoundedElastic("bench", concurrency, n/concurrency+1)
				return errors.Join(submitAll(pool.Schedule, n, task), pool.Shutdown(ctx))
			})),
			measure.Library("pond", countTasks(func(_ context.Context, n int, task func()) error {
				pool := pond.NewPool(concurrency, pond.WithoutPanicRecovery())
				defer pool.StopAndWait()
				return submitAll(pool.Go, n, task)
			})),
			measure.Library("ants", countTasks(func(_ context.Context, n int, task func()) error {
				pool, err := ants.NewPool(concurrency, ants.WithPreAlloc(true), ants.WithDisablePurge(true))
				if err != nil {
					return err
				}
				return errors.Join(submitAll(pool.Submit, n, task), pool.ReleaseTimeout(time.Minute))
			})),
			measure.Peer("channel workers", countTasks(submitToChannel)),
		},
		Targets: twiceTheBestLibrary,
	}
}

// countTasks gives run a task that does nothing but count itself.
func countTasks(run func(ctx context.Context, n int, task func()) error) measure.Func {
	return func(t *measure.Trial) (int, error) {
		var ran atomic.Int64
		err := run(t.Ctx, t.N, func() { ran.Add(1) })
		return int(ran.Load()), err
	}
}

func submitAll(submit func(func()) error, n int, task func()) error {
	for range n {
		if err := submit(task); err != nil {
			return err
		}
	}
	return nil
}

func submitToChannel(_ context.Context, n int, task func()) error {
	tasks := make(chan func(), work.ChannelSize)
	var workers sync.WaitGroup
	for range concurrency {
		workers.Go(func() {
			for task := range tasks {
				task()
			}
		})
	}
	for range n {
		tasks <- task
	}
	close(tasks)
	workers.Wait()
	return nil
}
