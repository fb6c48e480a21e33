package resilience_test

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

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
