package suites

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/sony/gobreaker/v2"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/millrace-go/millrace/bench/measure"
	"github.com/millrace-go/millrace/bench/work"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/resilience"
	"github.com/millrace-go/millrace/schedulers"
)

// Calls measures a call that takes no time, with the operators that real ones have around them.
func Calls() []measure.Case {
	return numbered(flattenedCalls(), guardedCalls(), blockingCalls(), callsFromAChannel())
}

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
			measure.Peer("errgroup, WithTimeout", func(t *measure.Trial) (int, error) { return inErrGroup(t, withTimeout) }),
		},
	}
}

func guardedCalls() measure.Case {
	call := work.Job{Task: work.Identity}.On(schedulers.BoundedElastic())
	bulkhead, breaker := resilience.NewBulkhead("bench", concurrency, time.Minute), resilience.NewBreaker("bench", 5, time.Minute)
	backoff := resilience.NewBackoff(2, time.Second)
	return measure.Case{
		Title: "A timeout, a bulkhead, a breaker and backoff, 16 at a time", Elements: 5e4, Checksum: work.SumOf(work.Identity),
		Contenders: []measure.Contender{
			measure.Variant("as operators", func(t *measure.Trial) (int, error) {
				return work.Sum(flux.Range(0, t.N).FlatMap(func(i int) mono.Mono[int] {
					return call(i).Timeout(time.Minute).Guard(bulkhead).Guard(breaker).RetryBackoff(backoff)
				}, concurrency))
			}),
			measure.Variant("with Do, in MapAsyncUnordered", func(t *measure.Trial) (int, error) {
				return work.Sum(flux.Range(0, t.N).MapAsyncUnordered(func(ctx context.Context, i int) (int, error) {
					return i, backoff.Do(ctx, func(ctx context.Context) error {
						return breaker.Do(ctx, func(ctx context.Context) error { return bulkhead.Do(ctx, withTimeout) })
					})
				}, concurrency))
			}),
			measure.Peer("errgroup, semaphore, gobreaker", guardedByHand),
		},
	}
}

func guardedByHand(t *measure.Trial) (int, error) {
	permits, breaker := semaphore.NewWeighted(concurrency), gobreaker.NewCircuitBreaker[struct{}](gobreaker.Settings{})
	return inErrGroup(t, func(ctx context.Context) error {
		_, err := breaker.Execute(func() (none struct{}, _ error) {
			if err := permits.Acquire(ctx, 1); err != nil {
				return none, err
			}
			defer permits.Release(1)
			return none, withTimeout(ctx)
		})
		return err
	})
}

func callsFromAChannel() measure.Case {
	job := work.Job{Task: work.Identity, Concurrency: concurrency}
	return measure.Case{
		Title: "Calls for the elements of a channel, 16 at a time", Elements: 1e5, Checksum: work.SumOf(work.Identity),
		Contenders: []measure.Contender{
			measure.Variant("MapAsyncUnordered", func(t *measure.Trial) (int, error) {
				return work.Sum(flux.FromChan(work.ChannelRange(t.N)).MapAsyncUnordered(job.Call, concurrency))
			}),
			measure.Variant("FlatMap", func(t *measure.Trial) (int, error) {
				return work.Sum(flux.FromChan(work.ChannelRange(t.N)).FlatMap(job.On(schedulers.BoundedElastic()), concurrency))
			}),
			measure.Peer("rill", job.Rill),
			measure.Peer("channel workers", job.Workers),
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

func withTimeout(ctx context.Context) error {
	attempt, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	return attempt.Err()
}

func inErrGroup(t *measure.Trial, call func(context.Context) error) (int, error) {
	var sum atomic.Int64
	group, ctx := errgroup.WithContext(context.Background())
	group.SetLimit(concurrency)
	for i := range t.N {
		group.Go(func() error {
			sum.Add(int64(i))
			return call(ctx)
		})
	}
	err := group.Wait()
	return int(sum.Load()), err
}
