package suites

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/millrace-go/millrace/bench/measure"
	"github.com/millrace-go/millrace/bench/work"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/schedulers"
)

// Growth checks that the cost of an element stays flat as a dimension grows.
func Growth() []measure.Case {
	limits := []int{16, 100, 1000, 10_000}
	keyCounts := []int{10, 1000, 100_000}
	return numbered(
		growing("MapAsync", "concurrency", limits, saturated(work.Job.MapAsync)),
		growing("MapAsyncUnordered", "concurrency", limits, saturated(work.Job.MapAsyncUnordered)),
		growing("FlatMap on a scheduler", "concurrency", limits,
			saturated(onOwnScheduler(flux.Flux[int].FlatMap[int, mono.Mono[int]]))),
		growing("FlatMapSequential on a scheduler", "concurrency", limits,
			saturated(onOwnScheduler(flux.Flux[int].FlatMapSequential[int, mono.Mono[int]]))),
		growing("FlatMap beside silent inners", "concurrency", limits, besideSilentInners),
		growing("MapAsyncByKey", "keys", keyCounts, mapAsyncByKey),
		groupsOf(50, "GroupBy, 50 elements for each key", keyCounts),
		groupsOf(1, "GroupBy, for each group of one element", keyCounts),
		growing("Publish, for each delivery", "subscribers", []int{1, 100, 10_000}, func(t *measure.Trial, subscribers int) (int, error) {
			// Subscriber s counts element v as v*subscribers+s, so the deliveries are 0 to N-1.
			shared := flux.Range(0, (t.N+subscribers-1)/subscribers).Publish().AutoConnect(subscribers)
			return work.SumContext(t.Ctx, flux.Range(0, subscribers).FlatMap(func(s int) flux.Flux[int] {
				return shared.Map(func(v int) int { return v*subscribers + s }).Filter(func(i int) bool { return i < t.N })
			}, subscribers))
		}),
	)
}

// A sized run adds up 0 to N-1 with one dimension set to size.
type sized func(t *measure.Trial, size int) (int, error)

// leastEach is how many elements each slot or subscriber gets, so that setting it up is not all that is measured.
const leastEach = 300

func growing(title, dimension string, sizes []int, run sized) measure.Case {
	c := measure.Case{
		Title: title, Elements: 3e5, Checksum: work.SumOf(work.Identity),
		Targets: []measure.Target{measure.Flat(2)},
	}
	for _, size := range sizes {
		contender := measure.Variant(fmt.Sprint(dimension, " ", size), func(t *measure.Trial) (int, error) { return run(t, size) })
		if dimension != "keys" {
			contender.Elements = max(c.Elements, leastEach*size)
		}
		c.Contenders = append(c.Contenders, contender)
	}
	return c
}

// groupsOf keeps the size of a group the same, so that opening and closing it weighs the same at any number of keys.
func groupsOf(size int, title string, keyCounts []int) measure.Case {
	c := growing(title, "keys", keyCounts, func(t *measure.Trial, keys int) (int, error) {
		return work.SumContext(t.Ctx, flux.Range(0, t.N).GroupBy(func(i int) int { return i % keys }).
			FlatMap(func(g flux.Group[int, int]) flux.Flux[int] { return g.Flux }, keys))
	})
	for i, keys := range keyCounts {
		c.Contenders[i].Elements = keys * size
	}
	return c
}

type jobRunner = func(work.Job, *measure.Trial) (int, error)

// saturated makes the first tasks wait for each other. Quick tasks alone would
// never be in flight by the thousand.
func saturated(run jobRunner) sized {
	return func(t *measure.Trial, limit int) (int, error) {
		var started sync.WaitGroup
		started.Add(min(limit, t.N))
		return run(work.Job{Concurrency: limit, Task: func(i int) int {
			if i < limit {
				started.Done()
				started.Wait()
			}
			return i
		}}, t)
	}
}

// onOwnScheduler gives flatten a scheduler with a worker for each inner.
func onOwnScheduler(flatten func(flux.Flux[int], func(int) mono.Mono[int], int, ...flux.Option) flux.Flux[int]) jobRunner {
	return func(job work.Job, t *measure.Trial) (int, error) {
		pool := schedulers.NewBoundedElastic("growth", job.Concurrency, 2)
		sum, err := work.SumContext(t.Ctx, flatten(flux.Range(0, t.N), job.On(pool), job.Concurrency))
		return sum, errors.Join(err, pool.Shutdown(context.Background()))
	}
}

// besideSilentInners fills all places but one with inners that never signal,
// which costs nothing unless FlatMap scans them.
func besideSilentInners(t *measure.Trial, limit int) (int, error) {
	silent := limit - 1
	return work.SumContext(t.Ctx, flux.Range(-silent, silent+t.N).FlatMap(func(i int) mono.Mono[int] {
		if i < 0 {
			return mono.Never[int]()
		}
		return mono.Just(i)
	}, limit).Take(t.N))
}

func mapAsyncByKey(t *measure.Trial, keys int) (int, error) {
	key := func(i int) int { return i % keys }
	return work.SumContext(t.Ctx, flux.Range(0, t.N).MapAsyncByKey(key, work.Job{Task: work.Identity}.Call, concurrency))
}
