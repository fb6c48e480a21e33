package resilience_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/millrace-go/millrace"
	streamctx "github.com/millrace-go/millrace/context"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/resilience"
	"github.com/millrace-go/millrace/schedulers"
)

// Whole milliseconds make grants, cancels and timeouts fall on the same instant, and race.
func TestEveryGaugeIsZeroAfterAStorm(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := schedulers.NewBoundedElastic("pool", 3, 1)
		defer pool.Close()
		bulkhead := resilience.NewBulkhead("bulkhead", 8, 2*ms, resilience.MaxWaiting(4))
		limit := resilience.NewRateLimit("limit", 4000, 2, 2*ms)
		breaker := resilience.NewBreaker("breaker", 8, ms)
		some := func(limit int) time.Duration { return time.Duration(rand.N(limit)) * ms }
		quiet := streamctx.WithDroppedErrorHook(t.Context(), func(context.Context, error) {})

		call := mono.FromFunc(func(context.Context) (int, error) {
			assert.LessOrEqual(t, bulkhead.Stats().InUse, 8)
			switch time.Sleep(some(4)); rand.N(8) {
			case 0:
				panic("boom")
			case 1:
				runtime.Goexit()
			}
			return 1, nil
		}).SubscribeOn(pool)

		outcomes := make([]error, 1500)
		var callers sync.WaitGroup
		for i := range outcomes {
			callers.Go(func() {
				time.Sleep(some(375))
				ctx, cancel := context.WithCancel(quiet)
				defer cancel()
				defer time.AfterFunc(some(12), cancel).Stop()
				_, outcomes[i] = call.Timeout(ms + some(6)).Guard(bulkhead).Guard(limit).Guard(breaker).
					Hedge(resilience.NewHedge(i%3, ms)).Timeout(ms + some(10)).RetryBackoff(resilience.NewBackoff(i%2, ms, resilience.Jitter(0))).Block(ctx)
			})
		}
		callers.Wait()
		time.Sleep(time.Second)

		all := errors.Join(outcomes...)
		for _, kind := range []error{schedulers.ErrRejected, resilience.ErrSaturated, millrace.ErrTimeout, context.Canceled} {
			assert.True(t, errors.Is(all, kind), "the storm had no %v", kind) //nolint:testifylint // ErrorIs would print thousands
		}
		assert.Contains(t, outcomes, nil)
		for _, guard := range []resilience.Guard{bulkhead, limit, breaker} {
			assertIdle(t, guard)
			assert.NoError(t, guard.Do(t.Context(), succeed))
		}
		assert.Zero(t, pool.Stats().Running)
		assert.Zero(t, pool.Stats().Queued)
	})
}
