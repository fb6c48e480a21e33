package rows

import (
	"context"

	"github.com/destel/rill"
	"github.com/samber/ro"

	"github.com/millrace-go/millrace/bench/measure"
	"github.com/millrace-go/millrace/bench/work"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/schedulers"
)

func oneValue() measure.Case {
	return measure.Case{
		Row: 8, Title: "Build and run Just, Map, Map", Elements: 1e4, Checksum: work.SumOf(mapTwice),
		Contenders: []measure.Contender{
			measure.Millrace(work.OneByOne(func(ctx context.Context, i int) (int, error) {
				return mono.Just(i).Map(triple).Map(increment).Block(ctx)
			})),
			measure.Library("ro", work.OneByOne(func(ctx context.Context, i int) (int, error) {
				return roSum(ctx, ro.Pipe2(ro.Just(i), ro.Map(triple), ro.Map(increment))), nil
			})),
			measure.Peer(seqChain, work.OneByOne(func(ctx context.Context, i int) (int, error) {
				return seqSum(seqMap(seqMap(seqRange(ctx, i, 1), triple), increment)), nil
			})),
		},
		Targets: twiceTheBestLibrary,
	}
}

func oneValueWithHop() measure.Case {
	first, second := work.Job{Task: triple}, work.Job{Task: increment}
	return measure.Case{
		Row: 9, Title: "Just, a hop, Map, Map, Block", Elements: 1e4, Checksum: work.SumOf(mapTwice),
		Contenders: []measure.Contender{
			measure.Millrace(work.OneByOne(func(ctx context.Context, i int) (int, error) {
				return mono.Just(i).PublishOn(schedulers.Parallel()).Map(triple).Map(increment).Block(ctx)
			})),
			measure.Library("rill", work.OneByOne(func(ctx context.Context, i int) (int, error) {
				return work.RillSum(rill.Map(rill.Map(rillJust(i), 1, first.Try(ctx)), 1, second.Try(ctx)))
			})),
			measure.Peer("goroutine and channel", work.OneByOne(func(ctx context.Context, i int) (int, error) {
				result := make(chan int, 1)
				go func() { result <- mapTwice(i) }()
				select {
				case v := <-result:
					return v, nil
				case <-ctx.Done():
					return 0, ctx.Err()
				}
			})),
		},
		Targets: twiceTheBestLibrary,
	}
}

func mapTwice(i int) int { return increment(triple(i)) }
