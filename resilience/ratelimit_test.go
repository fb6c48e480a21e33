package resilience_test

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/resilience"
)

func TestRateLimitSpacesOutCallsAfterTheBurst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limit, began := resilience.NewRateLimit("api", 10, 2, time.Second), time.Now()
		call := mono.FromFunc(func(context.Context) (time.Duration, error) { return time.Since(began).Round(ms), nil }).Guard(limit)
		starts, err := flux.Range(0, 5).FlatMap(func(int) mono.Mono[time.Duration] { return call }, 5).ToSlice(t.Context())
		require.NoError(t, err)
		assert.Equal(t, []time.Duration{0, 0, 100 * ms, 200 * ms, 300 * ms}, starts)
		assertIdle(t, limit)
	})
}

func TestRefusedAndCancelledCallsUseNoToken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limit, began := resilience.NewRateLimit("api", 1, 1, time.Second), time.Now()
		require.NoError(t, limit.Do(t.Context(), succeed))
		waiting := start(t, mono.Just(1).Guard(limit))
		for range 10 {
			err := limit.Do(t.Context(), succeed)
			assert.ErrorIs(t, err, resilience.ErrSaturated)
			assert.ErrorContains(t, err, `rate limit "api" of 1 a second: the next turn is in 2s`)
		}
		waiting.Cancel()
		assert.NoError(t, limit.Do(t.Context(), succeed))
		assert.Equal(t, time.Second, time.Since(began))
		assert.Equal(t, resilience.Stats{Name: "api", Kind: "rate limit", Permits: 1, Admitted: 2, Rejected: 10}, limit.Stats())
	})
}

func TestTurnsOfCallersThatGaveUpAreNotWasted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limit := resilience.NewRateLimit("api", 3, 1, time.Minute)
		var callers sync.WaitGroup
		arrivals := time.NewTicker(time.Second / 20)
		defer arrivals.Stop()
		for range 20 * 30 {
			callers.Go(func() {
				ctx, cancel := context.WithTimeout(t.Context(), time.Second)
				defer cancel()
				_ = limit.Do(ctx, func(context.Context) error { return nil })
			})
			<-arrivals.C
		}
		callers.Wait()
		stats := limit.Stats()
		assert.InDelta(t, 3*31, stats.Admitted, 1, "30 s of overload, and the last callers' second")
		assert.Zero(t, stats.Waiting+stats.InUse)
	})
}
