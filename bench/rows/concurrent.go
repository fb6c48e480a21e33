package rows

import (
	"context"
	"slices"

	"github.com/destel/rill"
	conciter "github.com/sourcegraph/conc/iter"
	"github.com/sourcegraph/conc/stream"
	"golang.org/x/sync/errgroup"

	"github.com/millrace-go/millrace/bench/measure"
	"github.com/millrace-go/millrace/bench/work"
	"github.com/millrace-go/millrace/flux"
)

var quickJob = work.Job{Task: triple, Concurrency: concurrency}

func flatMapOnScheduler() measure.Case {
	return unordered(3, "FlatMap of FromFunc on a scheduler, 16 at a time", quickJob.FlatMap)
}

func mapAsyncUnordered() measure.Case {
	return unordered(4, "MapAsyncUnordered, 16 at a time", quickJob.MapAsyncUnordered)
}

func unordered(row int, title string, subject measure.Func) measure.Case {
	return measure.Case{
		Row: row, Title: title, Elements: 1e5, Checksum: work.SumOf(triple),
		Contenders: []measure.Contender{
			measure.Millrace(subject),
			measure.Library("conc", quickJob.Conc),
			measure.Library("errgroup", quickJob.ErrGroup),
			measure.Library("rill", quickJob.Rill),
			measure.Peer("channel workers", quickJob.Workers),
			measure.Library("rill, in ForEach", quickJob.RillForEach),
			measure.Peer("workers, own sums", quickJob.SummingWorkers),
		},
		Targets: twiceTheBestLibrary,
	}
}

func mapAsyncOrdered() measure.Case {
	return measure.Case{
		Row: 5, Title: "MapAsync, 16 at a time, in order", Elements: 1e5,
		Checksum: func(n int) int { return hashOf(slices.Collect(seqMap(seqRange(context.Background(), 0, n), triple))) },
		Contenders: []measure.Contender{
			measure.Millrace(func(t *measure.Trial) (int, error) {
				var hash orderedHash
				err := flux.Range(0, t.N).MapAsync(quickJob.Call, concurrency).ForEach(t.Ctx, hash.add)
				return int(hash), err
			}),
			measure.Library("conc", concInOrder),
			measure.Library("errgroup", errGroupIntoSlice),
			measure.Library("rill", func(t *measure.Trial) (int, error) {
				var hash orderedHash
				err := rill.ForEach(rill.OrderedMap(work.RillRange(t.Ctx, 0, t.N), concurrency, quickJob.Try(t.Ctx)), 1, hash.add)
				return int(hash), err
			}),
			measure.Library("conc, into a slice", func(t *measure.Trial) (int, error) {
				results := make([]int, t.N)
				conciter.Iterator[int]{MaxGoroutines: concurrency}.ForEachIdx(results, func(i int, result *int) {
					*result, _ = quickJob.Call(t.Ctx, i) // it fails only with t.Ctx
				})
				return hashOf(results), t.Ctx.Err()
			}),
		},
		Targets: twiceTheBestLibrary,
	}
}

func concInOrder(t *measure.Trial) (int, error) {
	var hash orderedHash
	tasks := stream.New().WithMaxGoroutines(concurrency)
	for i := range t.N {
		tasks.Go(func() stream.Callback {
			result, _ := quickJob.Call(t.Ctx, i) // it fails only with t.Ctx
			return func() { hash = hash.with(result) }
		})
	}
	tasks.Wait()
	return int(hash), t.Ctx.Err()
}

func errGroupIntoSlice(t *measure.Trial) (int, error) {
	results := make([]int, t.N)
	group, ctx := errgroup.WithContext(t.Ctx)
	group.SetLimit(concurrency)
	for i := range t.N {
		group.Go(func() (err error) { results[i], err = quickJob.Call(ctx, i); return err })
	}
	err := group.Wait()
	return hashOf(results), err
}

// An orderedHash is a checksum that changes when two elements swap places.
type orderedHash int

func (h orderedHash) with(v int) orderedHash { return 31*h + orderedHash(v) }

func (h *orderedHash) add(v int) error { *h = h.with(v); return nil }

func hashOf(values []int) int {
	var hash orderedHash
	for _, v := range values {
		hash = hash.with(v)
	}
	return int(hash)
}
