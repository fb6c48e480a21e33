package suites

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"github.com/failsafe-go/failsafe-go"
	"github.com/failsafe-go/failsafe-go/bulkhead"
	"github.com/failsafe-go/failsafe-go/circuitbreaker"
	"github.com/failsafe-go/failsafe-go/hedgepolicy"
	"github.com/failsafe-go/failsafe-go/ratelimiter"
	"github.com/failsafe-go/failsafe-go/retrypolicy"
	"github.com/graph-gophers/dataloader/v7"
	"github.com/sony/gobreaker/v2"
	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"github.com/millrace-go/millrace/bench/chain"
	"github.com/millrace-go/millrace/bench/measure"
	"github.com/millrace-go/millrace/bench/work"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/resilience"
)

type item = work.Item

// longWait is a limit that no call reaches.
const longWait = time.Minute

// Guards measures guards, the hedge and the batcher from 32 goroutines, and then delivery flows.
func Guards() []measure.Case {
	yielding := func(ctx context.Context, v item) (item, error) {
		runtime.Gosched() // so that others find the permit taken
		return work.Call(ctx, v)
	}
	return numbered(slices.Concat([]measure.Case{
		bulkheads(2*work.Clients, work.Call), bulkheads(4, yielding),
		breakers(), rateLimits(), backoffs(),
		hedges("A hedge that is not needed", longWait, func(item) bool { return false }),
		hedges("A hedge after 100 µs, for 1 call in 16 that hangs", 100*time.Microsecond, func(v item) bool { return !work.Keep(v) }),
		batchers(),
	}, flows())...)
}

func fromClients(title string, contenders ...measure.Contender) measure.Case {
	return measure.Case{Title: title, Elements: 2e4, Checksum: work.SumOfCalls(work.Call), Contenders: contenders, Targets: notSlower}
}

func library(name string, call work.CallFunc) measure.Contender {
	return measure.Library(name, work.ForEachRequest(call))
}

// withDo makes the call through the Do method of a guard or a backoff.
func withDo(do func(context.Context, func(context.Context) error) error, call work.CallFunc) measure.Contender {
	return measure.Millrace(work.ForEachRequest(func(ctx context.Context, in item) (out item, err error) {
		err = do(ctx, func(ctx context.Context) (err error) { out, err = call(ctx, in); return err })
		return out, err
	}))
}

func asMono(build func(item) mono.Mono[item]) measure.Contender {
	return measure.Variant("as a Mono", work.ForEachRequest(func(ctx context.Context, in item) (item, error) { return build(in).Block(ctx) }))
}

func monoOf(call work.CallFunc, in item) mono.Mono[item] {
	return mono.FromFunc(func(ctx context.Context) (item, error) { return call(ctx, in) })
}

func guarded(guard resilience.Guard, call work.CallFunc) measure.Contender {
	return asMono(func(in item) mono.Mono[item] { return monoOf(call, in).Guard(guard) })
}

func bulkheads(permits int, call work.CallFunc) measure.Case {
	guard := resilience.NewBulkhead("bench", permits, longWait)
	slots := bulkhead.NewBuilder[item](uint(permits)).WithMaxWaitTime(longWait).Build()
	weighted := semaphore.NewWeighted(int64(permits))
	return fromClients(fmt.Sprintf("A bulkhead of %d permits", permits),
		withDo(guard.Do, call), guarded(guard, call),
		library("failsafe-go", chain.Execute(call, slots)),
		library("failsafe-go, permits", chain.InBulkhead(slots, longWait)(call)),
		library("semaphore", func(ctx context.Context, in item) (item, error) {
			if !weighted.TryAcquire(1) {
				waiting, cancel := context.WithTimeout(ctx, longWait)
				defer cancel()
				if err := weighted.Acquire(waiting, 1); err != nil {
					return item{}, err
				}
			}
			defer weighted.Release(1)
			return call(ctx, in)
		}))
}

func breakers() measure.Case {
	const failures = 5
	guard := resilience.NewBreaker("bench", failures, longWait)
	breaker := circuitbreaker.NewBuilder[item]().WithFailureThreshold(failures).WithDelay(longWait).Build()
	sony := gobreaker.NewCircuitBreaker[item](gobreaker.Settings{})
	return fromClients("A closed breaker",
		withDo(guard.Do, work.Call), guarded(guard, work.Call),
		library("failsafe-go", chain.Execute(work.Call, breaker)),
		library("failsafe-go, permits", chain.InBreaker(breaker)(work.Call)),
		library("gobreaker", func(ctx context.Context, in item) (item, error) {
			return sony.Execute(func() (item, error) { return work.Call(ctx, in) })
		}))
}

func rateLimits() measure.Case {
	const perSecond = 1e9
	guard := resilience.NewRateLimit("bench", perSecond, perSecond, longWait)
	limiter := ratelimiter.NewBurstyBuilder[item](perSecond, time.Second).WithMaxWaitTime(longWait).Build()
	bucket := rate.NewLimiter(perSecond, perSecond)
	return fromClients("A rate limit that is not reached",
		withDo(guard.Do, work.Call), guarded(guard, work.Call),
		library("failsafe-go", chain.Execute(work.Call, limiter)),
		library("failsafe-go, permits", chain.InRateLimit(limiter, longWait)(work.Call)),
		library("x/time/rate", func(ctx context.Context, in item) (item, error) {
			if err := bucket.Wait(ctx); err != nil {
				return item{}, err
			}
			return work.Call(ctx, in)
		}))
}

func backoffs() measure.Case {
	backoff := resilience.NewBackoff(2, time.Second)
	return fromClients("A backoff that is not needed",
		withDo(backoff.Do, work.Call),
		asMono(func(in item) mono.Mono[item] { return monoOf(work.Call, in).RetryBackoff(backoff) }),
		library("failsafe-go", chain.Execute(work.Call, retrypolicy.NewBuilder[item]().WithMaxRetries(2).WithBackoff(time.Second, longWait).Build())))
}

// hedges makes the first attempt for an item hang until it is cancelled, if hangs says so.
func hedges(title string, delay time.Duration, hangs func(item) bool) measure.Case {
	hedge, policy := resilience.NewHedge(1, delay), hedgepolicy.NewWithDelay[item](delay)
	attempts := func(in item) func(context.Context) (item, error) {
		var tried atomic.Bool
		return func(ctx context.Context) (item, error) {
			if hangs(in) && !tried.Swap(true) {
				<-ctx.Done()
			}
			return work.Call(ctx, in)
		}
	}
	executor := failsafe.With(policy)
	return fromClients(title,
		measure.Millrace(work.ForEachRequest(func(ctx context.Context, in item) (item, error) { return hedge.Do(ctx, attempts(in), nil) })),
		asMono(func(in item) mono.Mono[item] { return mono.Go(attempts(in)).Hedge(hedge) }),
		library("failsafe-go", func(ctx context.Context, in item) (item, error) {
			attempt := attempts(in)
			return executor.WithContext(ctx).GetWithExecution(func(e failsafe.Execution[item]) (item, error) { return attempt(e.Context()) })
		}))
}

func batchers() measure.Case {
	const size, wait = 16, time.Millisecond
	batcher := resilience.NewBatcher("bench", size, wait, func(ctx context.Context, ids []int) (map[int]item, error) {
		found := make(map[int]item, len(ids))
		for _, id := range ids {
			found[id] = work.Change(work.NewItem(id))
		}
		return found, work.Cancelled(ctx)
	})
	loader := dataloader.NewBatchedLoader(func(ctx context.Context, ids []int) []*dataloader.Result[item] {
		results, pointers := make([]dataloader.Result[item], len(ids)), make([]*dataloader.Result[item], len(ids))
		err := work.Cancelled(ctx)
		for i, id := range ids {
			results[i] = dataloader.Result[item]{Data: work.Change(work.NewItem(id)), Error: err}
			pointers[i] = &results[i]
		}
		return pointers
	}, dataloader.WithBatchCapacity[int, item](size), dataloader.WithWait[int, item](wait),
		dataloader.WithCache[int, item](&dataloader.NoCache[int, item]{}))
	c := fromClients("A batcher of 16 keys",
		measure.Millrace(work.ForEachRequest(func(ctx context.Context, in item) (item, error) { return batcher.Load(ctx, in.ID) })),
		asMono(func(in item) mono.Mono[item] { return mono.FromBatcher(batcher, in.ID) }),
		library("dataloader", func(ctx context.Context, in item) (item, error) {
			// A batch runs under the context of its first caller, who must not cancel it for the others.
			return loader.Load(context.WithoutCancel(ctx), in.ID)()
		}))
	// Time would show mostly the wait for the last batches, which are not full.
	c.Metrics = []measure.Metric{measure.CPU, measure.Time, measure.Allocs}
	return c
}
