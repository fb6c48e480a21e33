package delivery_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/millrace-go/millrace"
	streamctx "github.com/millrace-go/millrace/context"
	"github.com/millrace-go/millrace/delivery"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/inspect"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/resilience"
	"github.com/millrace-go/millrace/schedulers"
)

var (
	errBoom = errors.New("boom")
	errHung = errors.New("the flow hung")
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.checks", "2000") // the command line comes later, and wins
	goleak.VerifyTestMain(m)
}

func ignore[T any](T) error { return nil }

func failAt(bad int) func(context.Context, int) (int, error) {
	return func(_ context.Context, n int) (int, error) {
		if n == bad {
			return 0, errBoom
		}
		return n, nil
	}
}

// numbers returns a flow of the numbers below count, and what each is settled with.
func numbers(count int, options ...delivery.Option) (delivery.Flow[int], map[int]error) {
	settled := map[int]error{}
	return delivery.From(flux.Range(0, count), func(n int, err error) { settled[n] = err }, options...), settled
}

func TestAFailureSettlesItsMessageWithTheErrorAndTheRestAsUnfinished(t *testing.T) {
	f, settled := numbers(10)
	err := f.TryMap(failAt(3)).BufferTimeout(2, time.Hour).ForEach(t.Context(), ignore)
	assert.ErrorIs(t, err, errBoom)
	assert.NoError(t, settled[1])
	assert.ErrorIs(t, settled[2], delivery.ErrUnfinished)
	assert.ErrorIs(t, settled[2], errBoom)
	assert.Equal(t, errBoom, settled[3])
}

func TestOnlyTheLastOutcomeOfAnInnerStreamCounts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, settled := numbers(1)
		attempts := 0
		charge := func(context.Context, int) (int, error) {
			assert.Empty(t, settled)
			if attempts++; attempts < 4 {
				return 0, errBoom
			}
			return 0, nil
		}
		require.NoError(t, f.FlatMap(func(n int) mono.Mono[int] { return mono.Just(n).TryMap(charge).Retry(5) }, 4).ForEach(t.Context(), ignore))
		assert.Equal(t, map[int]error{0: nil}, settled)
		assert.Equal(t, 4, attempts)
	})
}

func TestABatchThatFailsHandsOverEachOriginalOnce(t *testing.T) {
	var buried []int
	f, settled := numbers(4, delivery.OnFailure(func(_ context.Context, n int, err error) error {
		assert.ErrorIs(t, err, errBoom)
		buried = append(buried, n)
		return nil
	}))
	err := f.ConcatMap(func(n int) flux.Flux[bool] { return flux.Just(n < 2, n < 2) }).Buffer(4).ForEach(t.Context(), func(batch []bool) error {
		if batch[0] {
			return errBoom
		}
		return nil
	})
	require.NoError(t, err)
	assert.Equal(t, []int{0, 1}, buried)
	assert.Equal(t, map[int]error{0: nil, 1: nil, 2: nil, 3: nil}, settled)
}

func TestARefusalLeavesItsMessagesUnfinishedAndIsKeptFromTheHandler(t *testing.T) {
	for _, refusal := range []error{resilience.ErrOpen, resilience.ErrSaturated, schedulers.ErrRejected} {
		refuse := func(_ context.Context, n int) (int, error) {
			if n >= 2 {
				return 0, fmt.Errorf("charging: %w", refusal)
			}
			return n, nil
		}
		for name, stage := range map[string]func(delivery.Flow[int]) delivery.Flow[int]{
			"a call": func(f delivery.Flow[int]) delivery.Flow[int] { return f.TryMap(refuse) },
			"an inner stream": func(f delivery.Flow[int]) delivery.Flow[int] {
				return f.ConcatMap(func(n int) mono.Mono[int] { return mono.Just(n).TryMap(refuse) })
			},
			"a batch": func(f delivery.Flow[int]) delivery.Flow[int] {
				return f.Buffer(2).Map(func(batch []int) int { return batch[0] }).TryMap(refuse)
			},
		} {
			t.Run(refusal.Error()+"/"+name, func(t *testing.T) {
				bury := delivery.OnFailure(func(_ context.Context, n int, err error) error {
					t.Errorf("%d is a dead letter: %v", n, err)
					return nil
				})
				f, settled := numbers(4, bury)
				assert.ErrorIs(t, stage(f).ForEach(t.Context(), ignore), refusal)
				assert.Contains(t, settled, 2)
				for n, outcome := range settled {
					assert.Equal(t, n >= 2, errors.Is(outcome, delivery.ErrUnfinished), "%d: %v", n, outcome)
				}

				committed := 0
				f = delivery.Committed(flux.Range(0, 4), func(_ context.Context, n int) error {
					committed = n
					return nil
				}, bury)
				assert.ErrorIs(t, stage(f).ForEach(t.Context(), ignore), refusal)
				assert.Equal(t, 1, committed)
			})
		}
	}
}

func TestAPanicOfSettleFailsTheFlowAndSettlesNothingTwice(t *testing.T) {
	calls := map[int]int{}
	err := delivery.From(flux.Range(0, 3), func(n int, _ error) {
		calls[n]++
		panic(errBoom)
	}).Buffer(3).ForEach(t.Context(), ignore)
	assert.ErrorAs(t, err, new(*millrace.PanicError))
	assert.Equal(t, map[int]int{0: 1, 1: 1, 2: 1}, calls)
}

func TestAFullWindowStopsTheSource(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var read, committed atomic.Int64
		release := make(chan struct{})
		f := delivery.Committed(flux.Range(1, 100).DoOnNext(func(int) { read.Add(1) }), func(_ context.Context, n int) error {
			committed.Store(int64(n))
			return nil
		}, delivery.Window(10)).MapAsyncUnordered(func(_ context.Context, n int) (int, error) {
			if n == 5 {
				<-release
			}
			return n, nil
		}, 4)
		go func() {
			defer close(release)
			synctest.Wait()
			assert.EqualValues(t, 4, committed.Load())
			assert.EqualValues(t, 14, read.Load())
			assert.Equal(t, 10, f.Lag())
		}()
		require.NoError(t, f.ForEach(t.Context(), ignore))
		assert.EqualValues(t, 100, committed.Load())
		assert.Zero(t, f.Lag())
	})
}

func TestABatchDoesNotWaitForASourceThatWaitsForIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var batches [][]int
		err := delivery.Committed(flux.Range(0, 30), func(context.Context, int) error { return nil }, delivery.Window(10)).
			Filter(func(n int) bool { return n%5 == 0 }).
			Buffer(100).
			ForEach(t.Context(), func(batch []int) error {
				batches = append(batches, batch)
				return nil
			})
		require.NoError(t, err)
		assert.Equal(t, [][]int{{0, 5}, {10, 15}, {20, 25}}, batches)
	})
}

func TestATimedBatchDoesNotWaitForASourceThatWaitsForIt(t *testing.T) {
	for _, delay := range []time.Duration{0, time.Second} { // the window fills after the batch began, or before
		synctest.Test(t, func(t *testing.T) {
			began, values := time.Now(), 0
			err := delivery.Committed(flux.Range(0, 30), func(context.Context, int) error { return nil }, delivery.Window(10)).
				Filter(func(n int) bool { return n%5 == 0 }).
				FlatMap(func(n int) mono.Mono[int] {
					if delay == 0 {
						return mono.Just(n)
					}
					return mono.Just(n).DelayElement(delay)
				}, 8).
				BufferTimeout(100, time.Hour).
				ForEach(t.Context(), func(batch []int) error {
					values += len(batch)
					return nil
				})
			require.NoError(t, err)
			assert.Equal(t, 6, values)
			assert.Less(t, time.Since(began), time.Minute)
		})
	}
}

func TestADelayedErrorStopsASourceThatCannotCommitPastIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		committed := 0
		err := delivery.Committed(flux.Range(0, 100), func(_ context.Context, n int) error {
			committed = n
			return nil
		}, delivery.Window(10)).MapAsync(failAt(5), 2, flux.DelayErrors()).ForEach(t.Context(), ignore)
		assert.ErrorIs(t, err, errBoom)
		assert.Equal(t, 4, committed)
	})
}

func TestAFailedCommitIsTheFlowsErrorAndItsLast(t *testing.T) {
	for name, src := range map[string]flux.Flux[int]{"at the end": flux.Just(1), "while the source is silent": flux.Just(1, 2).ConcatWith(flux.Never[int]())} {
		for how, fail := range map[string]func() error{"error": func() error { return errBoom }, "panic": func() error { panic(errBoom) }} {
			t.Run(name+"/"+how, func(t *testing.T) {
				commits := 0
				err := delivery.Committed(src, func(context.Context, int) error {
					commits++
					return fail()
				}).ForEach(t.Context(), ignore)
				assert.ErrorIs(t, err, errBoom)
				assert.Equal(t, 1, commits)
			})
		}
	}
}

func TestAGracePeriodBoundsACommitThatWouldNeverReturn(t *testing.T) {
	for name, src := range map[string]flux.Flux[int]{"at the end": flux.Just(1, 2), "at a drain": flux.Just(1, 2).ConcatWith(flux.Never[int]())} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				began := time.Now()
				stop, cancelStop := context.WithTimeout(t.Context(), time.Second)
				defer cancelStop()
				ctx, cancel := streamctx.WithGrace(stop, time.Minute)
				defer cancel()
				err := delivery.Committed(src, func(ctx context.Context, _ int) error {
					<-ctx.Done()
					return ctx.Err()
				}).DrainOn(stop).ForEach(ctx, ignore)
				assert.ErrorIs(t, err, millrace.ErrTimeout)
				assert.ErrorContains(t, err, "delivery: commit")
				assert.Equal(t, time.Second+time.Minute, time.Since(began))
			})
		})
	}
}

func TestTheLastCommitAfterACancellationHasALiveContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		committed := 0
		err := delivery.Committed(flux.Just(1, 2, 3).ConcatWith(flux.Never[int]()), func(ctx context.Context, n int) error {
			select {
			case <-ctx.Done():
				return ctx.Err()
			case <-time.After(time.Minute):
				committed = n
				return nil
			}
		}).ForEach(ctx, ignore)
		assert.Equal(t, context.Canceled, err)
		assert.Equal(t, 3, committed)
	})
}

func TestWhatIsFinishedGoesToCommitEvenAfterADeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		committed := 0
		err := delivery.Committed(flux.Just(1, 2, 3).ConcatWith(flux.Never[int]()), func(ctx context.Context, n int) error {
			if ctx.Err() == nil {
				<-ctx.Done()
				return ctx.Err()
			}
			committed = n
			return nil
		}).ForEach(ctx, ignore)
		assert.ErrorIs(t, err, context.DeadlineExceeded)
		assert.NotContains(t, err.Error(), "commit")
		assert.Equal(t, 3, committed)
	})
}

func TestUsingAcquiresOnlyForARunAndReleasesAfterAPanic(t *testing.T) {
	acquired, released := 0, 0
	f := delivery.Using(
		func(context.Context) (int, error) { acquired++; return 0, nil },
		func(int) delivery.Flow[int] { panic(errBoom) },
		func(context.Context, int) error { released++; return nil },
	)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	f.Explain()
	assert.ErrorIs(t, f.ForEach(ended, ignore), context.Canceled)
	assert.Zero(t, acquired)
	assert.ErrorAs(t, f.ForEach(t.Context(), ignore), new(*millrace.PanicError))
	assert.Equal(t, 1, released)
}

func TestUsingJoinsTheErrorOfRelease(t *testing.T) {
	errRelease := errors.New("release")
	err := delivery.Using(
		func(context.Context) (int, error) { return 3, nil },
		func(count int) delivery.Flow[int] { f, _ := numbers(count); return f },
		func(context.Context, int) error { return errRelease },
	).TryMap(failAt(1)).ForEach(t.Context(), ignore)
	assert.ErrorIs(t, err, errBoom)
	assert.ErrorIs(t, err, errRelease)
}

func TestExplainShowsTheStagesOfAFlow(t *testing.T) {
	f, settled := numbers(3)
	table := f.MapAsync(failAt(-1), 16).BufferTimeout(500, time.Second).Name("jobs").Explain().String()
	assert.Regexp(t, `(?s)Range.*MapAsync.*16.*BufferTimeout.*500`, table)
	assert.Contains(t, table, "jobs")
	assert.Empty(t, settled)
}

func TestBadArgumentsAreNamed(t *testing.T) {
	f, _ := numbers(1)
	commit := func(context.Context, int) error { return nil }
	withOption := func(option delivery.Option) delivery.Flow[int] { f, _ := numbers(1, option); return f }
	for want, bad := range map[string]delivery.Flow[int]{
		"the zero Flow":              {},
		"From: settle is nil":        delivery.From(flux.Just(1), nil),
		"the zero Option":            withOption(delivery.Option{}),
		"an option is Window":        withOption(delivery.Window(1)),
		"OnFailure is nil":           withOption(delivery.OnFailure[int](nil)),
		"context.Context, string":    withOption(delivery.OnFailure(func(context.Context, string, error) error { return nil })),
		"Committed: commit is nil":   delivery.Committed(flux.Just(1), nil),
		"Window is 0":                delivery.Committed(flux.Just(1), commit, delivery.Window(0)),
		"Using: acquire is nil":      delivery.Using[int, int](nil, nil, nil),
		": Map: fn is nil":           f.Map[int](nil),
		"TryMap: fn is nil":          f.TryMap[int](nil),
		"Filter: keep is nil":        f.Filter(nil),
		"DoOnNext: fn is nil":        f.DoOnNext(nil),
		"MapAsync: concurrency is 0": f.MapAsync(failAt(0), 0),
		"MapAsyncByKey: key is nil":  f.MapAsyncByKey[int](nil, failAt(0), 1),
		"FlatMap: fn is nil":         f.FlatMap[int, mono.Mono[int]](nil, 1),
		"Buffer: size is 0":          f.Buffer(0).Map(func([]int) int { return 0 }),
		"DrainOn: stop is nil":       f.DrainOn(nil), //nolint:staticcheck // the bad argument
	} {
		err := bad.ForEach(t.Context(), ignore)
		assert.ErrorIs(t, err, millrace.ErrInvalidArgument, want)
		assert.ErrorContains(t, err, want)
	}
	assert.ErrorIs(t, f.ForEach(t.Context(), nil), millrace.ErrInvalidArgument)
}

func TestTheLivePageShowsTheStagesOfAFlow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		inspector := inspect.New()
		defer inspector.Close()
		f := delivery.Using(
			func(context.Context) (int, error) { return 100, nil },
			func(count int) delivery.Flow[int] { f, _ := numbers(count); return f },
			func(context.Context, int) error { return nil },
		)
		require.NoError(t, f.MapAsync(func(_ context.Context, n int) (int, error) {
			time.Sleep(time.Second)
			return n, nil
		}, 16).Name("jobs").ForEach(inspector.Watch(t.Context()), ignore))
		page := httptest.NewRecorder()
		inspector.ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/?format=json", nil))
		for _, want := range []string{`"jobs"`, `"MapAsync"`, `"Range"`} {
			assert.Contains(t, page.Body.String(), want)
		}
	})
}

func TestATimeoutThatWasSpentOnAGuardIsARefusal(t *testing.T) {
	type call = mono.Mono[int]
	for name, c := range map[string]struct {
		guard   func(*testing.T, call) call
		refused bool
	}{
		"in a bulkhead's queue": {func(t *testing.T, m call) call {
			full := resilience.NewBulkhead("db", 1, time.Hour)
			held, err := full.Enter(t.Context())
			require.NoError(t, err)
			t.Cleanup(held.Release)
			return m.Guard(full)
		}, true},
		"in a backoff after an open breaker": {func(t *testing.T, m call) call {
			open := resilience.NewBreaker("db", 1, time.Hour)
			require.Error(t, open.Do(t.Context(), func(context.Context) error { return errBoom }))
			return m.Guard(open).RetryBackoff(resilience.NewBackoff(100, time.Second))
		}, true},
		"in a call whose hedge waits": {func(_ *testing.T, m call) call {
			return m.Guard(resilience.NewBulkhead("db", 1, time.Hour)).Hedge(resilience.NewHedge(1, time.Second))
		}, false},
		"in the call": {func(_ *testing.T, m call) call { return m.Guard(resilience.NewBulkhead("db", 1, time.Hour)) }, false},
	} {
		for where, stage := range map[string]func(delivery.Flow[int], call) delivery.Flow[int]{
			"an inner stream": func(f delivery.Flow[int], m call) delivery.Flow[int] {
				return f.FlatMap(func(int) call { return m }, 1)
			},
			"a callback": func(f delivery.Flow[int], m call) delivery.Flow[int] {
				return f.MapAsync(func(ctx context.Context, _ int) (int, error) { return m.Block(ctx) }, 1)
			},
		} {
			t.Run(name+"/"+where, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					buried := false
					f, settled := numbers(1, delivery.OnFailure(func(context.Context, int, error) error { buried = true; return nil }))
					err := stage(f, c.guard(t, mono.Never[int]()).Timeout(time.Minute)).ForEach(t.Context(), ignore)
					assert.Equal(t, !c.refused, buried)
					assert.Equal(t, c.refused, errors.Is(err, millrace.ErrTimeout) && errors.Is(err, resilience.ErrSaturated), "%v", err)
					assert.Equal(t, c.refused, errors.Is(settled[0], delivery.ErrUnfinished))
				})
			})
		}
	}
}

func TestUsingOutlastsACallbackThatTimedOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var returned atomic.Bool
		stubborn := mono.Go(func(context.Context) (int, error) {
			time.Sleep(time.Minute)
			returned.Store(true)
			return 0, nil
		})
		err := delivery.Using(func(context.Context) (int, error) { return 0, nil }, func(int) delivery.Flow[int] {
			f, _ := numbers(1)
			return f.FlatMap(func(int) mono.Mono[int] { return stubborn.Timeout(time.Second) }, 1)
		}, func(context.Context, int) error {
			assert.True(t, returned.Load())
			return nil
		}).ForEach(t.Context(), ignore)
		assert.ErrorIs(t, err, millrace.ErrTimeout)
	})
}

func TestATimeoutThatWasMostlySpentInAQueueBlamesNobody(t *testing.T) {
	type call = mono.Mono[int]
	for name, limit := range map[string]func(call) flux.Flux[int]{
		"of a Mono":    func(m call) flux.Flux[int] { return flux.From(m.Timeout(time.Minute)) },
		"of a Flux":    func(m call) flux.Flux[int] { return flux.From(m).Timeout(time.Minute) },
		"TimeoutTotal": func(m call) flux.Flux[int] { return flux.From(m).TimeoutTotal(time.Minute) },
	} {
		for wait, excused := range map[time.Duration]bool{time.Second: false, 59 * time.Second: true} {
			synctest.Test(t, func(t *testing.T) {
				bulkhead, breaker := resilience.NewBulkhead("db", 1, time.Hour), resilience.NewBreaker("db", 1, time.Hour)
				held, err := bulkhead.Enter(t.Context())
				require.NoError(t, err)
				time.AfterFunc(wait, held.Release)
				f, _ := numbers(1, delivery.OnFailure(func(context.Context, int, error) error { return nil }))
				err = f.ConcatMap(func(int) flux.Flux[int] { return limit(mono.Never[int]().Guard(bulkhead).Guard(breaker)) }).
					ForEach(t.Context(), ignore)
				synctest.Wait()
				assert.Equal(t, excused, errors.Is(err, resilience.ErrSaturated), "%s after %v: %v", name, wait, err)
				assert.Equal(t, excused, breaker.Stats().State == resilience.Closed, "%s after %v", name, wait)
			})
		}
	}
}
