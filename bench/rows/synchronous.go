package rows

import (
	"context"
	"iter"
	"slices"

	"github.com/destel/rill"
	"github.com/samber/ro"

	"github.com/millrace-go/millrace/bench/measure"
	"github.com/millrace-go/millrace/bench/work"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
)

func mapFilterSum() measure.Case {
	return measure.Case{
		Row: 1, Title: "Range, Map, Filter, sum", Elements: 1e6,
		Checksum: work.SumOf(func(i int) int { return triple(i) * (1 - i%2) }),
		Contenders: []measure.Contender{
			measure.Millrace(func(t *measure.Trial) (int, error) {
				return flux.Range(0, t.N).Map(triple).Filter(isEven).Reduce(0, add).Block(t.Ctx)
			}),
			measure.Library("ro", func(t *measure.Trial) (int, error) {
				return roSum(t.Ctx, ro.Pipe2(roRange(0, t.N), ro.Map(triple), ro.Filter(isEven))), nil
			}),
			measure.Peer(seqChain, func(t *measure.Trial) (int, error) {
				return seqSum(seqFilter(seqMap(seqRange(t.Ctx, 0, t.N), triple), isEven)), nil
			}),
		},
		Targets: twiceTheBestLibrary,
	}
}

func flatMapOfJust() measure.Case {
	return measure.Case{
		Row: 6, Title: "FlatMap of Just", Elements: 1e5, Checksum: work.SumOf(work.Identity),
		Contenders: []measure.Contender{
			measure.Millrace(func(t *measure.Trial) (int, error) {
				return work.SumContext(t.Ctx, flux.Range(0, t.N).FlatMap(mono.Just[int], concurrency))
			}),
			measure.Library("rill", func(t *measure.Trial) (int, error) {
				// With nothing to wait for, one goroutine is rill's fastest setting.
				return work.RillSum(rill.FlatMap(work.RillRange(t.Ctx, 0, t.N), 1, rillJust))
			}),
			measure.Library("ro", func(t *measure.Trial) (int, error) {
				return roSum(t.Ctx, ro.FlatMap(func(i int) ro.Observable[int] { return ro.Just(i) })(roRange(0, t.N))), nil
			}),
			measure.Peer(seqChain, func(t *measure.Trial) (int, error) {
				return seqSum(seqFlatMap(seqRange(t.Ctx, 0, t.N), func(i int) iter.Seq[int] { return seqRange(t.Ctx, i, 1) })), nil
			}),
		},
		Targets: twiceTheBestLibrary,
	}
}

func rillJust(i int) <-chan rill.Try[int] { return rill.FromSlice([]int{i}, nil) }

func flatMapOfRange() measure.Case {
	const inner = 1000
	return measure.Case{
		Row: 7, Title: "FlatMap of Range, 1,000 x 1,000", Elements: 1000 * inner,
		Checksum: func(n int) int { return work.SumOf(work.Identity)(n / inner * inner) },
		Contenders: []measure.Contender{
			measure.Millrace(func(t *measure.Trial) (int, error) {
				block := func(i int) flux.Flux[int] { return flux.Range(i*inner, inner) }
				return work.SumContext(t.Ctx, flux.Range(0, t.N/inner).FlatMap(block, concurrency))
			}),
			measure.Library("ro", func(t *measure.Trial) (int, error) {
				block := func(i int) ro.Observable[int] { return roRange(i*inner, inner) }
				return roSum(t.Ctx, ro.FlatMap(block)(roRange(0, t.N/inner))), nil
			}),
			measure.Peer(seqChain, func(t *measure.Trial) (int, error) {
				block := func(i int) iter.Seq[int] { return seqRange(t.Ctx, i*inner, inner) }
				return seqSum(seqFlatMap(seqRange(t.Ctx, 0, t.N/inner), block)), nil
			}),
		},
		Targets: twiceTheBestLibrary,
	}
}

func batches() measure.Case {
	const size = 100
	// Reading only the ends of a batch keeps the consumer out of the figure.
	weigh := func(batch []int) int { return batch[0] + len(batch)*batch[len(batch)-1] }
	return measure.Case{
		Row: 13, Title: "Batches of 100", Elements: 1e6,
		Checksum: func(n int) (sum int) {
			for batch := range slices.Chunk(slices.Collect(seqRange(context.Background(), 0, n)), size) {
				sum += weigh(batch)
			}
			return sum
		},
		Contenders: []measure.Contender{
			measure.Millrace(func(t *measure.Trial) (int, error) {
				return work.SumContext(t.Ctx, flux.Range(0, t.N).Buffer(size).Map(weigh))
			}),
			measure.Library("ro", func(t *measure.Trial) (int, error) {
				return roSum(t.Ctx, ro.Pipe2(roRange(0, t.N), ro.BufferWithCount[int](size), ro.Map(weigh))), nil
			}),
			measure.Peer(seqChain, func(t *measure.Trial) (sum int, _ error) {
				for batch := range seqBatches(seqRange(t.Ctx, 0, t.N), size) {
					sum += weigh(batch)
				}
				return sum, nil
			}),
		},
		Targets: twiceTheBestLibrary,
	}
}
