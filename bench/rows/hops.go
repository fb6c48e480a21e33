package rows

import (
	"iter"
	"sync"

	"github.com/destel/rill"
	"github.com/samber/ro"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/bench/measure"
	"github.com/millrace-go/millrace/bench/work"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/schedulers"
)

func hop() measure.Case {
	return measure.Case{
		Row: 2, Title: "Across two goroutines", Elements: 1e6, Checksum: work.SumOf(work.Identity),
		Contenders: []measure.Contender{
			measure.Millrace(func(t *measure.Trial) (int, error) {
				return work.SumContext(t.Ctx, flux.Range(0, t.N).SubscribeOn(schedulers.BoundedElastic()).PublishOn(schedulers.Parallel()))
			}),
			measure.Library("rill", func(t *measure.Trial) (int, error) { return work.RillSum(work.RillRange(t.Ctx, 0, t.N)) }),
			measure.Peer("channel", func(t *measure.Trial) (int, error) { return channelSum(work.ChannelRangeContext(t.Ctx, t.N)), nil }),
		},
		Targets: twiceTheBestLibrary,
	}
}

func merge() measure.Case {
	return measure.Case{
		Row: 11, Title: "Merge 4 asynchronous sources", Elements: 1e6, Checksum: work.SumOf(work.Identity),
		Contenders: []measure.Contender{
			measure.Millrace(func(t *measure.Trial) (int, error) {
				return work.SumContext(t.Ctx, flux.Merge(quarters(t.N, func(start, count int) millrace.Publisher[int] {
					return flux.Range(start, count).SubscribeOn(schedulers.BoundedElastic())
				})...))
			}),
			measure.Library("ro", func(t *measure.Trial) (sum int, _ error) {
				ro.Merge(quarters(t.N, roAsyncRange)...).SubscribeWithContext(t.Ctx, roAdder(&sum)).Wait()
				return sum, nil
			}),
			measure.Library("rill", func(t *measure.Trial) (int, error) {
				return work.RillSum(rill.Merge(quarters(t.N, func(start, count int) rill.Stream[int] {
					return work.RillRange(t.Ctx, start, count)
				})...))
			}),
			measure.Peer("channel", mergeIntoChannel),
		},
		Targets: twiceTheBestLibrary,
	}
}

func mergeIntoChannel(t *measure.Trial) (int, error) {
	merged := make(chan int, work.ChannelSize)
	var producers sync.WaitGroup
	for _, source := range quarters(t.N, func(start, count int) iter.Seq[int] { return seqRange(t.Ctx, start, count) }) {
		producers.Go(func() {
			for v := range source {
				merged <- v
			}
		})
	}
	go func() { producers.Wait(); close(merged) }()
	return channelSum(merged), nil
}

// quarters splits 0 to n-1 among four sources.
func quarters[S any](n int, source func(start, count int) S) []S {
	sources := make([]S, 4)
	for i := range sources {
		start, end := i*n/4, (i+1)*n/4
		sources[i] = source(start, end-start)
	}
	return sources
}

func channelSum(values <-chan int) (sum int) {
	for v := range values {
		sum += v
	}
	return sum
}
