package resilience_test

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/resilience"
)

func TestABudgetHoldsTheLoadDownInAnOutage(t *testing.T) {
	eachForm(t, func(t *testing.T, retry retrier) {
		const requests = 6000
		load := func(options ...resilience.BackoffOption) float64 {
			policy := resilience.NewBackoff(3, 10*ms, options...)
			var calls atomic.Int64
			var callers sync.WaitGroup
			for range requests {
				callers.Go(func() {
					err := retry(t.Context(), policy, func(context.Context) error { calls.Add(1); return errDown })
					assert.ErrorIs(t, err, resilience.ErrExhausted)
				})
				time.Sleep(10 * ms)
			}
			callers.Wait()
			return float64(calls.Load()) / requests
		}
		budgeted := load(resilience.RetryBudget(resilience.NewBudget(0.1, 5)))
		t.Logf("the load is %.3fx", budgeted)
		assert.InDelta(t, 1.1, budgeted, 0.01)
		assert.InDelta(t, 4, load(), 0)
	})
}

func TestAQuietServiceHasItsSpareRetriesAgainAfterTheWindow(t *testing.T) {
	eachForm(t, func(t *testing.T, retry retrier) {
		policy := resilience.NewBackoff(5, 0, resilience.RetryBudget(resilience.NewBudget(0, 2)))
		assert.ErrorContains(t, retry(t.Context(), policy, fail), "the budget is spent: attempt 3: down")
		assert.ErrorContains(t, retry(t.Context(), policy, fail), "attempt 1")
		time.Sleep(10 * time.Second)
		assert.ErrorContains(t, retry(t.Context(), policy, fail), "attempt 3")
	})
}

func TestACallUnderAHedgeAndARetryCountsOnce(t *testing.T) {
	for _, hedgeInside := range []bool{true, false} {
		for _, latency := range []time.Duration{0, 2 * time.Microsecond} { // the second is hedged
			synctest.Test(t, func(t *testing.T) {
				budget := resilience.NewBudget(0.1, 0)
				hedge := resilience.NewHedge(1, time.Microsecond, resilience.HedgeBudget(budget))
				backoff := resilience.NewBackoff(3, 0, resilience.RetryBudget(budget))
				var calls atomic.Int64
				call := mono.Go(func(context.Context) (int, error) {
					calls.Add(1)
					time.Sleep(latency)
					return 0, errDown
				})
				stacked := call.RetryBackoff(backoff).Hedge(hedge)
				if hedgeInside {
					stacked = call.Hedge(hedge).RetryBackoff(backoff)
				}
				for range 1000 {
					assert.ErrorIs(t, run(t, stacked), errDown)
				}
				assert.InDelta(t, 1099, calls.Load(), 1)
			})
		}
	}
}
