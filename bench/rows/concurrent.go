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
	return unordered(3, "FlatMap of FromFunc on a scheduler, 16 at a time", quickJob.FlatMap,
		measure.Faster(2, "conc", "errgroup", "rill"))
}

func mapAsyncUnordered() measure.Case {
	return unordered(4, "MapAsyncUnordered, 16 at a time", quickJob.MapAsyncUnordered,
		measure.Faster(3, "conc", "errgroup", "rill"), measure.Faster(1, "channel workers"))
}

func unordered(row int, title string, subject measure.Func, targets ...measure.Target) measure.Case {
	return measure.Case{
		Row: row, Title: title, Elements: 1e5, Checksum: work.SumOf(triple),
		Contenders: []measure.Contender{
			measure.Millrace(subject),
			measure.Peer("conc", quickJob.Conc),
			measure.Peer("errgroup", quickJob.ErrGroup),
			measure.Peer("rill", quickJob.Rill),
			measure.Peer("channel workers", quickJob.Workers),
			// No part of the targets: they give no stream of results.
			measure.Peer("rill, ForEach only", quickJob.RillForEach),
			measure.Peer("workers, own sums only", quickJob.SummingWorkers),
		},
		Targets: targets,
	}
}

func mapAsyncOrdered() measure.Case {
	return measure.Case{
		Row: 5, Title: "MapAsync, 16 at a time, in order", Elements: 1e5,
		Checksum: func(n int) int { return hashOf(slices.Collect(seqMap(seqRange(0, n), triple))) },
		Contenders: []measure.Contender{
			measure.Millrace(func(t *measure.Trial) (int, error) {
				var hash orderedHash
				err := flux.Range(0, t.N).MapAsync(quickJob.Call, concurrency).ForEach(context.Background(), hash.add)
				return int(hash), err
			}),
			measure.Peer("conc", concInOrder),
			measure.Peer("errgroup", errGroupIntoSlice),
			measure.Peer("rill", func(t *measure.Trial) (int, error) {
				var hash orderedHash
				err := rill.ForEach(rill.OrderedMap(work.RillRange(0, t.N), concurrency, quickJob.Try), 1, hash.add)
				return int(hash), err
			}),
			// No part of the target: it needs all its input in a slice, and gives nothing until the end.
			measure.Peer("conc, slice only", func(t *measure.Trial) (int, error) {
				results := make([]int, t.N)
				conciter.Iterator[int]{MaxGoroutines: concurrency}.ForEachIdx(results, func(i int, result *int) { *result = triple(i) })
				return hashOf(results), nil
			}),
		},
		Targets: []measure.Target{measure.Faster(3, "conc", "errgroup", "rill")},
	}
}

func concInOrder(t *measure.Trial) (int, error) {
	var hash orderedHash
	tasks := stream.New().WithMaxGoroutines(concurrency)
	for i := range t.N {
		tasks.Go(func() stream.Callback {
			result := triple(i)
			return func() { hash = hash.with(result) }
		})
	}
	tasks.Wait()
	return int(hash), nil
}

func errGroupIntoSlice(t *measure.Trial) (int, error) {
	results := make([]int, t.N)
	var group errgroup.Group
	group.SetLimit(concurrency)
	for i := range t.N {
		group.Go(func() error { results[i] = triple(i); return nil })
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
