package resilience_test

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/resilience"
)

type comeBackError time.Duration

func (comeBackError) Error() string                       { return "come back later" }
func (e comeBackError) RetryAfter() (time.Duration, bool) { return time.Duration(e), true }

func TestARetryWaitsForTheLongestThatAHedgedAttemptAsks(t *testing.T) {
	for _, asks := range [][]time.Duration{{time.Second, 20 * time.Second}, {20 * time.Second, time.Second}} {
		synctest.Test(t, func(t *testing.T) {
			var calls atomic.Int64
			began := time.Now()
			call := mono.Go(func(context.Context) (int, error) {
				if n := calls.Add(1); n <= 2 {
					time.Sleep(2 * time.Second)
					return 0, comeBackError(asks[n-1])
				}
				return 1, nil
			})
			assert.NoError(t, run(t, call.Hedge(resilience.NewHedge(1, time.Second)).RetryBackoff(resilience.NewBackoff(1, ms))))
			assert.Equal(t, 23*time.Second, time.Since(began))
		})
	}
}

func TestACtxThatEndsDuringTheWaitKeepsTheLastError(t *testing.T) {
	eachForm(t, func(t *testing.T, retry retrier) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		err := retry(ctx, resilience.NewBackoff(1, time.Hour), fail)
		assert.ErrorIs(t, err, context.DeadlineExceeded)
		assert.ErrorIs(t, err, errDown)
	})
}
