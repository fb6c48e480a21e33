package failsafe_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/millrace-go/millrace/contrib/failsafe"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/resilience"
)

const service = 100 * time.Millisecond

// A period is what the callers saw for a while.
type period struct {
	mu        sync.Mutex
	latencies []time.Duration
	shed      int
}

func (p *period) median() time.Duration {
	slices.Sort(p.latencies)
	return p.latencies[len(p.latencies)/2]
}

// offer starts a call after each gap, and returns without waiting for the last ones.
func offer(t *testing.T, call mono.Mono[int], callers *sync.WaitGroup, length, gap time.Duration) *period {
	p := new(period)
	for range length / gap {
		callers.Go(func() {
			began := time.Now()
			_, err := call.Block(t.Context())
			p.mu.Lock()
			defer p.mu.Unlock()
			if err == nil {
				p.latencies = append(p.latencies, time.Since(began))
			} else if assert.ErrorIs(t, err, resilience.ErrSaturated) {
				p.shed++
			}
		})
		time.Sleep(gap)
	}
	return p
}

func TestTheLimitFollowsAFallInCapacity(t *testing.T) {
	const workers = 60
	synctest.Test(t, func(t *testing.T) {
		server := resilience.NewBulkhead("workers", workers, time.Hour)
		call := mono.FromFunc(func(ctx context.Context) (int, error) {
			return 0, server.Do(ctx, func(context.Context) error {
				time.Sleep(service*9/10 + rand.N(service/5))
				return nil
			})
		}).Guard(failsafe.NewAdaptiveLimit("db"))

		var callers sync.WaitGroup
		gap := service * 10 / 6 / time.Duration(workers) // 60% of the capacity
		offer(t, call, &callers, 30*time.Second, gap)
		healthy := offer(t, call, &callers, 30*time.Second, gap)
		server.Resize(workers / 4)
		degraded := offer(t, call, &callers, 3*time.Minute, gap)
		callers.Wait()

		used := float64(len(degraded.latencies)) / float64(3*time.Minute/service) / float64(workers/4)
		t.Logf("%d workers: the median goes from %v to %v; %d shed; %.0f%% of the capacity used",
			workers, healthy.median(), degraded.median(), degraded.shed, 100*used)
		assert.Zero(t, healthy.shed)
		assert.Greater(t, degraded.shed, len(degraded.latencies))
		assert.LessOrEqual(t, degraded.median(), 2*healthy.median())
		assert.Greater(t, used, 0.6)
	})
}

func TestEveryOutcomeGivesThePermitBack(t *testing.T) {
	limit := failsafe.NewAdaptiveLimit("db", func(b failsafe.Builder) { b.WithLimits(1, 1, 1) })
	for _, outcome := range []error{nil, errors.New("down"), context.DeadlineExceeded, context.Canceled} {
		assert.ErrorIs(t, limit.Do(t.Context(), func(ctx context.Context) error {
			assert.ErrorContains(t, limit.Do(ctx, func(context.Context) error { return nil }), `adaptive limit "db" of 1 calls`)
			return outcome
		}), outcome)
	}
	assert.Equal(t, resilience.Stats{Name: "db", Kind: "adaptive limit", Permits: 1, Admitted: 4, Rejected: 4}, limit.Stats())
}

func ExampleNewAdaptiveLimit() {
	limit := failsafe.NewAdaptiveLimit("search")
	hits, err := mono.Just(3).Guard(limit).Block(context.Background())
	fmt.Println(hits, err, limit.Stats().Permits)
	// Output: 3 <nil> 20
}
