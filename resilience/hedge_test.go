package resilience_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	streamctx "github.com/millrace-go/millrace/context"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/resilience"
	"github.com/millrace-go/millrace/schedulers"
)

type hedger func(resilience.Hedge, context.Context, func(context.Context) (int, error), func(int)) (int, error)

// eachHedgedForm runs test on a hedge applied to plain code, and to a Mono.
func eachHedgedForm(t *testing.T, test func(*testing.T, hedger)) {
	for name, hedge := range map[string]hedger{
		"plain": func(h resilience.Hedge, ctx context.Context, fn func(context.Context) (int, error), discard func(int)) (int, error) {
			return h.Do(ctx, fn, discard)
		},
		"mono": func(h resilience.Hedge, ctx context.Context, fn func(context.Context) (int, error), discard func(int)) (int, error) {
			return mono.FromFunc(fn).Hedge(h).DoOnDiscard(discard).Block(ctx)
		},
		"mono on a scheduler": func(h resilience.Hedge, ctx context.Context, fn func(context.Context) (int, error), discard func(int)) (int, error) {
			return mono.FromFunc(fn).SubscribeOn(schedulers.BoundedElastic()).Hedge(h).DoOnDiscard(discard).Block(ctx)
		},
	} {
		t.Run(name, func(t *testing.T) { synctest.Test(t, func(t *testing.T) { test(t, hedge) }) })
	}
}

func TestAHedgeCutsTheTailForFewMoreCalls(t *testing.T) {
	eachHedgedForm(t, func(t *testing.T, hedge hedger) {
		const requests = 5000
		measure := func(extra int) (p99 time.Duration, calls int) {
			var mu sync.Mutex
			random := rand.New(rand.NewPCG(1, 2))
			call := func(ctx context.Context) (int, error) {
				mu.Lock()
				calls++
				latency := 8*ms + time.Duration(random.Int64N(int64(4*ms)))
				if random.IntN(100) < 2 {
					latency *= 20
				}
				mu.Unlock()
				return 1, sleep(ctx, latency)
			}
			latencies := make([]time.Duration, requests)
			for i := range latencies {
				began := time.Now()
				_, err := hedge(resilience.NewHedge(extra, 12*ms), t.Context(), call, func(int) {})
				require.NoError(t, err)
				latencies[i] = time.Since(began)
			}
			slices.Sort(latencies)
			return latencies[requests*99/100], calls
		}
		plain, _ := measure(0)
		hedged, calls := measure(1)
		t.Logf("p99 falls from %v to %v, for %d calls", plain, hedged, calls)
		assert.LessOrEqual(t, 5*hedged, plain)
		assert.LessOrEqual(t, calls, requests*11/10)
	})
}

func TestWhenAHedgeStartsAttemptsAndWhichWins(t *testing.T) {
	errOther := errors.New("other")
	type attempt struct {
		takes time.Duration
		err   error
	}
	for name, c := range map[string]struct {
		attempts []attempt // all that must be made
		took     time.Duration
		winner   int
		errs     []error
	}{
		"a fast call":            {[]attempt{{9 * ms, nil}}, 9 * ms, 1, nil},
		"a fast failure":         {[]attempt{{ms, errDown}}, ms, 0, []error{errDown}},
		"a slow call":            {[]attempt{{time.Hour, nil}, {ms, nil}}, 11 * ms, 2, nil},
		"all are slow":           {[]attempt{{time.Second, nil}, {time.Hour, nil}, {time.Hour, nil}}, time.Second, 1, nil},
		"the hedge fails":        {[]attempt{{15 * ms, nil}, {ms, errDown}}, 15 * ms, 1, nil},
		"the first fails late":   {[]attempt{{11 * ms, errDown}, {5 * ms, nil}}, 15 * ms, 2, nil},
		"both fail":              {[]attempt{{15 * ms, errDown}, {ms, errOther}}, 15 * ms, 0, []error{errDown, errOther}},
		"a failure hastens none": {[]attempt{{time.Hour, nil}, {ms, errDown}, {ms, nil}}, 21 * ms, 3, nil},
	} {
		t.Run(name, func(t *testing.T) {
			eachHedgedForm(t, func(t *testing.T, hedge hedger) {
				var made atomic.Int64
				began := time.Now()
				got, err := hedge(resilience.NewHedge(2, 10*ms), t.Context(), func(ctx context.Context) (int, error) {
					n := int(made.Add(1))
					if err := sleep(ctx, c.attempts[n-1].takes); err != nil {
						return 0, err
					}
					return n, c.attempts[n-1].err
				}, func(v int) { t.Errorf("discarded %d", v) })
				assert.Equal(t, c.winner, got)
				assert.Equal(t, c.took, time.Since(began))
				assert.Equal(t, c.errs == nil, err == nil, "%v", err)
				for _, want := range c.errs {
					assert.ErrorIs(t, err, want)
				}
				assert.Len(t, c.attempts, int(made.Load()))
			})
		})
	}
}

func TestALosersLateValueIsDiscarded(t *testing.T) {
	eachHedgedForm(t, func(t *testing.T, hedge hedger) {
		var made atomic.Int64
		var discarded []int
		got, err := hedge(resilience.NewHedge(1, ms), t.Context(), func(ctx context.Context) (int, error) {
			n := int(made.Add(1))
			if n == 1 {
				<-ctx.Done()
			}
			return n, nil
		}, func(v int) { discarded = append(discarded, v) })
		assert.NoError(t, err)
		assert.Equal(t, 2, got)
		assert.Equal(t, []int{1}, discarded)
	})
}

func TestTheContextEndsAHedgedCall(t *testing.T) {
	eachHedgedForm(t, func(t *testing.T, hedge hedger) {
		ctx, cancel := context.WithTimeoutCause(t.Context(), 25*ms, errDown)
		defer cancel()
		_, err := hedge(resilience.NewHedge(5, 10*ms), ctx, func(ctx context.Context) (int, error) { <-ctx.Done(); return 0, ctx.Err() }, func(int) {})
		assert.Same(t, errDown, err)
	})
}

func TestABudgetCapsHedges(t *testing.T) {
	eachHedgedForm(t, func(t *testing.T, hedge hedger) {
		policy := resilience.NewHedge(3, ms, resilience.HedgeBudget(resilience.NewBudget(0.1, 0)))
		var made atomic.Int64
		for range 100 {
			_, err := hedge(policy, t.Context(), func(ctx context.Context) (int, error) { made.Add(1); return 1, sleep(ctx, 10*ms) }, func(int) {})
			require.NoError(t, err)
		}
		assert.EqualValues(t, 110, made.Load())
	})
}

func TestAPanicInAHedgedAttemptReachesTheCaller(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var made, discarded atomic.Int64
		assert.PanicsWithError(t, "millrace: panic: boom", func() {
			_, _ = resilience.NewHedge(1, ms).Do(t.Context(), func(ctx context.Context) (int, error) {
				if made.Add(1) == 1 {
					<-ctx.Done()
					panic("boom")
				}
				return 1, nil
			}, func(int) { discarded.Add(1) })
		})
		assert.EqualValues(t, 1, discarded.Load())
	})
}

func TestAHedgedMonoSendsItsValueAheadOfALoserThatIgnoresItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		bulkhead, began := resilience.NewBulkhead("db", 1, 0), time.Now()
		var made atomic.Int64
		var reported error
		ctx := streamctx.WithDroppedErrorHook(t.Context(), func(_ context.Context, err error) { reported = err })
		_, err := mono.FromFunc(func(context.Context) (int, error) {
			switch made.Add(1) {
			case 1:
				time.Sleep(time.Second)
			case 2:
				panic("boom")
			}
			return 1, nil
		}).Hedge(resilience.NewHedge(2, ms)).Guard(bulkhead).DoOnNext(func(int) {
			assert.Equal(t, 2*ms, time.Since(began))
			assert.Equal(t, 1, bulkhead.Stats().InUse, "the loser keeps the permit")
		}).Block(ctx)
		assert.NoError(t, err)
		assert.Equal(t, time.Second, time.Since(began))
		assert.EqualError(t, reported, "millrace: panic: boom")
		assertIdle(t, bulkhead)
	})
}

func TestALosersFailedReleaseFailsAHedgedMono(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var made atomic.Int64
		assert.ErrorIs(t, run(t, mono.Using(
			func(context.Context) (int64, error) { return made.Add(1), nil },
			func(n int64) mono.Mono[int64] { return mono.Delay(time.Duration(2-n) * time.Hour) },
			func(_ context.Context, n int64) error {
				if n == 1 {
					return errDown
				}
				return nil
			}).Hedge(resilience.NewHedge(1, ms))), errDown)
	})
}
