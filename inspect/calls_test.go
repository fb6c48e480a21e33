package inspect_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/inspect"
	"github.com/millrace-go/millrace/internal/insight"
	"github.com/millrace-go/millrace/internal/observe"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/resilience"
)

// expectTimes takes the median and p99 of waiting, and then of running.
func expectTimes(t *testing.T, calls inspect.Calls, want ...time.Duration) {
	t.Helper()
	for i, got := range []float64{calls.Waiting.Median, calls.Waiting.P99, calls.Running.Median, calls.Running.P99} {
		assert.InDelta(t, want[i].Seconds(), got, 0.02*want[i].Seconds(), "figure %d", i)
	}
}

func TestCallTimes(t *testing.T) {
	const d = 30 * time.Millisecond
	inPlant(t, "wait for a slot", func(t *testing.T, p *plant) {
		p.fullScheduler(d)
		expectTimes(t, p.settled().Calls[0], 3*d, 3*d, d, d)
	})
	inPlant(t, "wait for a permit", func(t *testing.T, p *plant) {
		p.exhaustedBulkhead(d)
		expectTimes(t, p.settled().Calls[0], 2*d, 2*d, d, d)
	})
	inPlant(t, "wait in an inner Flux", func(t *testing.T, p *plant) {
		p.run(ids().FlatMap(func(int) flux.Flux[int] {
			return flux.Concat[int](call(d), call(d)).SubscribeOn(p.db).Guard(p.payments)
		}, 6).Name("p"), 0)
		expectTimes(t, p.settled().Calls[0], 2*d, 2*d, 2*d, 2*d)
	})
	inPlant(t, "wait within a nested call", func(t *testing.T, p *plant) {
		p.run(ids().FlatMap(func(int) mono.Mono[int] {
			return mono.Just(1).FlatMap(func(int) mono.Mono[int] { return call(d).SubscribeOn(p.db) })
		}, 8).Name("p"), 0)
		calls := p.settled().Calls
		require.Len(t, calls, 2)
		expectTimes(t, calls[0], d, d, d, d)
		expectTimes(t, calls[1], d, d, d, d)
	})
	for name, usual := range map[string]time.Duration{"have a tail": d, "have a tail though sampled": 10 * time.Microsecond} {
		inPlant(t, name, func(t *testing.T, p *plant) {
			p.run(flux.Range(0, int(min(60_000, 20*time.Second/usual))).MapAsyncUnordered(func(ctx context.Context, i int) (int, error) {
				return i, pause(ctx, usual*time.Duration(1+i%16/15*9))
			}, 4).Name("p"), 0)
			expectTimes(t, p.settled().Calls[0], 0, 0, usual, 10*usual)
		})
	}
	inPlant(t, "follow a slowdown", func(t *testing.T, p *plant) {
		p.run(ids().MapAsync(func(ctx context.Context, i int) (int, error) {
			return i, pause(ctx, time.Duration(min(1, i/5000))*time.Second)
		}, 1).Name("p"), 0)
		expectTimes(t, p.after(15 * time.Second).Pipelines[0].Calls[0], 0, 0, time.Second, time.Second)
	})
}

// A snapshot reads one stage after another, so quick calls make their counts disagree.
func TestAGuardWithFreePermitsIsNeverBlamed(t *testing.T) {
	monitor, bulkhead := new(insight.Monitor), resilience.NewBulkhead("b", 100, time.Hour)
	done := make(chan error)
	go func() {
		done <- drain(observe.With(t.Context(), monitor, nil), flux.Range(0, 4000).FlatMap(func(i int) mono.Mono[int] { return quickCall(i).Guard(bulkhead) }, 8))
	}()
	for {
		pipelines, _ := monitor.Snapshot()
		for _, p := range pipelines {
			assert.NotEqual(t, insight.WaitingForPermit, insight.Bottleneck(p.Consumer).Reason)
		}
		select {
		case err := <-done:
			require.NoError(t, err)
			return
		default:
		}
	}
}

func TestHedgedCallsAreCounted(t *testing.T) {
	const n = 1000
	monitor, hedge := new(insight.Monitor), resilience.NewHedge(3, time.Microsecond)
	require.NoError(t, drain(observe.With(t.Context(), monitor, nil), flux.Range(0, n).FlatMap(func(i int) mono.Mono[int] {
		return quickCall(i).Hedge(hedge).Map(func(i int) int { return i })
	}, 16)))
	pipelines, _ := monitor.Snapshot()
	for s := range pipelines[0].Consumer.All() {
		assert.Zero(t, s.Failed, s.Title())
		assert.GreaterOrEqual(t, s.Emitted, int64(n), s.Title())
	}
}

// Gauges are used again, given up on by a Timeout, and retired, all at once.
func TestCountsAreExact(t *testing.T) {
	const n = 2400
	monitor, bulkhead := new(insight.Monitor), resilience.NewBulkhead("b", 4, time.Hour)
	sent, err := flux.Range(0, n).FlatMap(func(i int) mono.Mono[int] {
		switch m := quickCall(i); i % 4 {
		case 0:
			return m.Guard(bulkhead).Filter(func(int) bool { return i%8 == 0 })
		case 1:
			return m.Timeout(time.Duration(1+i%50) * time.Microsecond).Retry(1).OnErrorReturn(i)
		case 2:
			return m.FlatMap(func(int) mono.Mono[int] { return mono.Error[int](errDown) }).OnErrorReturn(i).Name("fallback")
		default:
			return m.ZipWith(m, func(a, _ int) int { return a })
		}
	}, 16).Name("p").Count().Block(observe.With(t.Context(), monitor, nil))
	require.NoError(t, err)
	require.EqualValues(t, n-n/8, sent)

	pipelines, _ := monitor.Snapshot()
	loads := map[string]insight.Load{}
	for s := range pipelines[0].Consumer.All() {
		if s.Title() != "FlatMap" || s.Concurrency > 1 {
			loads[s.Title()] = s.Load
		}
	}
	for title, want := range map[string][3]int64{
		"Range": {1, n, 0}, "Guard": {n / 4, n / 4, 0}, "Filter": {n / 4, n / 8, 0}, "OnErrorReturn": {n / 4, n / 4, 0},
		"Error": {n / 4, 0, n / 4}, "ZipWith": {n / 4, n / 4, 0}, "FlatMap": {1, n - n/8, 0},
	} {
		assert.Equal(t, want, [3]int64{loads[title].Started, loads[title].Emitted, loads[title].Raised}, title)
	}
}
