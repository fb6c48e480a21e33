package resilience_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/resilience"
	"github.com/millrace-go/millrace/schedulers"
)

// A scripted guard is a user's. It makes each call wait a second, and notes what it hears.
type scripted struct {
	decision error
	heard    []any
}

func (g *scripted) Enter(context.Context) (*resilience.Permit, error) {
	turn, decide := context.WithCancelCause(context.Background())
	time.AfterFunc(time.Second, func() { decide(g.decision) })
	return &resilience.Permit{
		Turn:    turn,
		Record:  func(outcome error) { g.heard = append(g.heard, outcome) },
		Release: func() { g.heard = append(g.heard, "release") },
	}, nil
}

func (g *scripted) Do(ctx context.Context, fn func(context.Context) error) error {
	return resilience.Do(ctx, g, fn)
}
func (g *scripted) Stats() resilience.Stats { return resilience.Stats{} }
func (g *scripted) String() string          { return "scripted" }

type guarded func(context.Context, resilience.Guard, func(context.Context) error) error

// eachGuardedForm runs test on a guard applied to plain code, and to streams.
func eachGuardedForm(t *testing.T, test func(*testing.T, guarded)) {
	for name, do := range map[string]guarded{
		"plain": resilience.Do,
		"flux": func(ctx context.Context, g resilience.Guard, fn func(context.Context) error) error {
			return errorOfBlock(ctx, callInFlux(fn).Guard(g).Count())
		},
		"mono": func(ctx context.Context, g resilience.Guard, fn func(context.Context) error) error {
			_, err := mono.FromFunc(func(ctx context.Context) (int, error) { return 0, fn(ctx) }).Guard(g).Block(ctx)
			return err
		},
	} {
		t.Run(name, func(t *testing.T) { synctest.Test(t, func(t *testing.T) { test(t, do) }) })
	}
}

func TestWhatAUsersGuardHears(t *testing.T) {
	for name, c := range map[string]struct {
		decision, result, want error
		patience               time.Duration
		heard                  []any
	}{
		"a success":       {resilience.ErrGranted, nil, nil, time.Hour, []any{nil, "release"}},
		"a failure":       {resilience.ErrGranted, errDown, errDown, time.Hour, []any{errDown, "release"}},
		"another refusal": {resilience.ErrGranted, resilience.ErrOpen, resilience.ErrOpen, time.Hour, []any{"release"}},
		"its refusal":     {errDown, nil, errDown, time.Hour, []any{"release"}},
		"a caller leaves": {resilience.ErrGranted, nil, context.DeadlineExceeded, ms, []any{"release"}},
	} {
		t.Run(name, func(t *testing.T) {
			eachGuardedForm(t, func(t *testing.T, do guarded) {
				ctx, cancel := context.WithTimeout(t.Context(), c.patience)
				defer cancel()
				guard := &scripted{decision: c.decision}
				assert.ErrorIs(t, do(ctx, guard, func(context.Context) error { return c.result }), c.want)
				assert.Equal(t, c.heard, guard.heard)
			})
		})
	}
}

func TestOnlyATimeoutAtTheDependencyOpensTheBreaker(t *testing.T) {
	type guard = resilience.Guard
	hang := func(ctx context.Context) error { return sleep(ctx, time.Hour) }
	for name, call := range map[string]func(ctx context.Context, breaker, bulkhead guard, pool schedulers.Scheduler) error{
		"plain code": func(ctx context.Context, breaker, bulkhead guard, _ schedulers.Scheduler) error {
			return breaker.Do(ctx, func(ctx context.Context) error { return bulkhead.Do(ctx, hang) })
		},
		"a Mono in plain code": func(ctx context.Context, breaker, bulkhead guard, _ schedulers.Scheduler) error {
			return breaker.Do(ctx, func(ctx context.Context) error { return errorOfBlock(ctx, mono.FromRunnable(hang).Guard(bulkhead)) })
		},
		"a Mono at a bulkhead": func(ctx context.Context, breaker, bulkhead guard, _ schedulers.Scheduler) error {
			return errorOfBlock(ctx, mono.FromRunnable(hang).Guard(bulkhead).Guard(breaker))
		},
		"a Mono at a scheduler": func(ctx context.Context, breaker, _ guard, pool schedulers.Scheduler) error {
			return errorOfBlock(ctx, mono.FromRunnable(hang).SubscribeOn(pool).Guard(breaker))
		},
		"a Timeout above the breaker": func(ctx context.Context, breaker, _ guard, pool schedulers.Scheduler) error {
			return errorOfBlock(ctx, mono.FromRunnable(hang).SubscribeOn(pool).Timeout(100*ms).Guard(breaker))
		},
		"a guard in between": func(ctx context.Context, breaker, bulkhead guard, _ schedulers.Scheduler) error {
			return errorOfBlock(ctx, mono.FromRunnable(hang).Guard(bulkhead).Guard(resilience.NewBreaker("other", 9, ms)).Guard(breaker))
		},
		"a Flux at a bulkhead": func(ctx context.Context, breaker, bulkhead guard, _ schedulers.Scheduler) error {
			return errorOfBlock(ctx, callInFlux(hang).Guard(bulkhead).Guard(breaker).Count())
		},
		"a Flux at a scheduler": func(ctx context.Context, breaker, _ guard, pool schedulers.Scheduler) error {
			return errorOfBlock(ctx, callInFlux(hang).SubscribeOn(pool).Guard(breaker).Timeout(100*ms).Count())
		},
	} {
		for want, held := range map[string]time.Duration{resilience.Closed: time.Minute, resilience.Open: ms} {
			t.Run(name+"/"+want, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					breaker, bulkhead := resilience.NewBreaker("db", 1, time.Hour), resilience.NewBulkhead("db", 1, time.Hour)
					pool := schedulers.NewPerTask("db", 1, 10)
					holder := start(t, mono.FromFunc((&dependency{latency: held}).call).SubscribeOn(pool).Guard(bulkhead))
					ctx, cancel := context.WithTimeout(t.Context(), time.Second)
					defer cancel()
					assert.Error(t, call(ctx, breaker, bulkhead, pool))
					assert.NoError(t, holder.Wait())
					assertIdle(t, breaker)
					assert.Equal(t, want, breaker.Stats().State)
				})
			})
		}
	}
}

func errorOfBlock[T any](ctx context.Context, m mono.Mono[T]) error {
	_, err := m.Block(ctx)
	return err
}

func TestARateLimitRefusesAtOnceATurnPastTheDeadline(t *testing.T) {
	eachGuardedForm(t, func(t *testing.T, do guarded) {
		limit, began := resilience.NewRateLimit("api", 1, 1, time.Hour), time.Now()
		require.NoError(t, limit.Do(t.Context(), succeed))
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		assert.ErrorContains(t, do(ctx, limit, succeed), "the next turn is in 1s, and the deadline is in 1s")
		start(t, mono.Just(1).Guard(limit)).Cancel() // leaves a turn behind
		assert.ErrorIs(t, do(ctx, limit, succeed), resilience.ErrSaturated)
		assert.Zero(t, time.Since(began))
		assert.NoError(t, limit.Do(t.Context(), succeed))
		assert.Equal(t, time.Second, time.Since(began))
	})
}

func TestEnteringAndLeavingAllocatesNothing(t *testing.T) {
	ctx := t.Context()
	keyed := resilience.NewKeyed("k", 1, time.Hour, func(string) resilience.Guard { return resilience.NewBulkhead("b", 1, 0) })
	for _, guard := range []resilience.Guard{
		resilience.NewBulkhead("bulkhead", 1, 0), resilience.NewRateLimit("limit", 1, 1000, 0),
		resilience.NewBreaker("breaker", 1, ms), resilience.NewBreaker("ratio", 1, ms, resilience.FailureRatio(1, ms)), keyed.For("key"),
	} {
		assert.Zero(t, testing.AllocsPerRun(100, func() {
			permit, err := guard.Enter(ctx)
			require.NoError(t, err)
			if permit.Record != nil {
				permit.Record(nil)
			}
			permit.Release()
		}), guard.String())
	}
}

func BenchmarkDo(b *testing.B) {
	for name, do := range map[string]func(context.Context, func(context.Context) error) error{
		"bulkhead": resilience.NewBulkhead("b", 1, 0).Do,
		"breaker":  resilience.NewBreaker("b", 1, ms).Do,
		"backoff":  resilience.NewBackoff(1, ms).Do,
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if err := do(b.Context(), succeed); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// Each call at the back of the queue starts just before its deadline, and is cut short.
func TestABurstThatOutlastsItsDeadlinesDoesNotOpenTheBreaker(t *testing.T) {
	type call = mono.Mono[struct{}]
	for name, c := range map[string]struct {
		latency time.Duration
		queue   func(call) call
		want    string
	}{
		"at a bulkhead":  {100 * ms, func(m call) call { return m.Guard(resilience.NewBulkhead("db", 2, time.Hour)) }, resilience.Closed},
		"at a scheduler": {100 * ms, func(m call) call { return m.SubscribeOn(schedulers.NewPerTask("db", 2, 100)) }, resilience.Closed},
		"unless calls miss a Timeout of their own": {time.Hour, func(m call) call {
			return m.Timeout(300 * ms).Guard(resilience.NewBulkhead("db", 2, time.Hour))
		}, resilience.Open},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				breaker := resilience.NewBreaker("db", 5, time.Hour)
				request := c.queue(mono.FromRunnable(func(ctx context.Context) error { return sleep(ctx, c.latency) })).
					Guard(breaker).Timeout(950 * ms)
				for range 40 {
					go start(t, request) // the call may run in place
					time.Sleep(time.Microsecond)
				}
				time.Sleep(time.Second)
				assertIdle(t, breaker)
				assert.Equal(t, c.want, breaker.Stats().State)
			})
		})
	}
}
