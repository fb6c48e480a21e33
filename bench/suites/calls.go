package suites

import (
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/millrace-go/millrace/bench/measure"
	"github.com/millrace-go/millrace/bench/work"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/resilience"
	"github.com/millrace-go/millrace/schedulers"
)

// Calls measures a call that takes no time, with the operators that real ones have around them.
func Calls() []measure.Case { return numbered(flattenedCalls(), blockingCalls()) }

func timeoutAndRetry(m mono.Mono[int]) mono.Mono[int] { return m.Timeout(time.Minute).Retry(2) }

func flattenedCalls() measure.Case {
	job := work.Job{Task: work.Identity, Concurrency: concurrency}
	bulkhead := resilience.NewBulkhead("bench", concurrency, time.Minute)
	through := func(name string, rest func(mono.Mono[int]) mono.Mono[int]) measure.Contender {
		call := job.On(schedulers.BoundedElastic())
		return measure.Variant(name, func(t *measure.Trial) (int, error) {
			return work.Sum(flux.Range(0, t.N).FlatMap(func(i int) mono.Mono[int] { return rest(call(i)) }, concurrency))
		})
	}
	return measure.Case{
		Title: "FlatMap of a call and more, 16 at a time", Elements: 5e4, Checksum: work.SumOf(work.Identity),
		Contenders: []measure.Contender{
			through("the call alone", func(m mono.Mono[int]) mono.Mono[int] { return m }),
			through("with Map", func(m mono.Mono[int]) mono.Mono[int] { return m.Map(work.Identity) }),
			through("with Timeout, Retry", timeoutAndRetry),
			through("with Timeout, Retry, Map", func(m mono.Mono[int]) mono.Mono[int] { return timeoutAndRetry(m).Map(work.Identity) }),
			through("with Guard", func(m mono.Mono[int]) mono.Mono[int] { return m.Guard(bulkhead) }),
			measure.Peer("errgroup", job.ErrGroup),
			measure.Peer("errgroup, WithTimeout", errGroupWithTimeout),
		},
	}
}

func blockingCalls() measure.Case {
	call := work.Job{Task: work.Identity}.On(schedulers.BoundedElastic())
	return measure.Case{
		Title: "One call at a time, with a timeout", Elements: 1e4, Checksum: work.SumOf(work.Identity),
		Contenders: []measure.Contender{
			measure.Variant("Timeout, Retry, Block", work.OneByOne(func(i int) (int, error) {
				return timeoutAndRetry(call(i)).Block(context.Background())
			})),
			measure.Peer("goroutine, WithTimeout", work.OneByOne(goroutineWithTimeout)),
		},
	}
}

func goroutineWithTimeout(i int) (int, error) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	result := make(chan int, 1)
	go func() { result <- i }()
	select {
	case v := <-result:
		return v, nil
	case <-ctx.Done():
		return 0, ctx.Err()
	}
}

func errGroupWithTimeout(t *measure.Trial) (int, error) {
	var sum atomic.Int64
	group, ctx := errgroup.WithContext(context.Background())
	group.SetLimit(concurrency)
	for i := range t.N {
		group.Go(func() error {
			attempt, cancel := context.WithTimeout(ctx, time.Minute)
			defer cancel()
			sum.Add(int64(i))
			return attempt.Err()
		})
	}
	err := group.Wait()
	return int(sum.Load()), err
}
