package mono_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/resilience"
	"github.com/millrace-go/millrace/schedulers"
	"github.com/millrace-go/millrace/sinks"
)

type number = mono.Mono[int]

var errCall = errors.New("the call failed")

func increment(v int) int { return v + 1 }

type call = func(context.Context) (int, error)

// inBubble runs test as a subtest, on virtual time.
func inBubble(t *testing.T, name string, test func(*testing.T)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, test) })
}

func add(a, b int) int { return a + b }

func oneAfterASecond(context.Context) (int, error) {
	time.Sleep(time.Second)
	return 1, nil
}

// callers are the ways in which a Mono runs a callback that can fail.
var callers = map[string]func(call) number{
	"FromFunc":    mono.FromFunc[int],
	"Go":          mono.Go[int],
	"SubscribeOn": func(fn call) number { return mono.FromFunc(fn).SubscribeOn(schedulers.BoundedElastic()) },
	"Goroutines":  func(fn call) number { return mono.FromFunc(fn).SubscribeOn(schedulers.Goroutines()) },
	"FlatMap":     func(fn call) number { return mono.Just(0).FlatMap(func(int) number { return mono.Go(fn) }) },
	"Defer":       func(fn call) number { return mono.Defer(func(context.Context) number { return mono.FromFunc(fn) }) },
	"Zip":         func(fn call) number { return mono.Go(fn).ZipWith(mono.Just(0), add) },
	"Hide":        func(fn call) number { return mono.Go(fn).Hide() },
	"Flux":        func(fn call) number { return flux.From(mono.Go(fn)).Hide().Next() },
	"TryMap": func(fn call) number {
		return mono.Just(0).TryMap(func(ctx context.Context, _ int) (int, error) { return fn(ctx) })
	},
	"Create": func(fn call) number {
		return mono.Create(func(ctx context.Context, done func(int, error)) { go func() { done(fn(ctx)) }() })
	},
}

func TestATimeoutIsARealDeadline(t *testing.T) {
	for name, caller := range callers {
		inBubble(t, name, func(t *testing.T) {
			began, seen := time.Now(), make(chan error, 2)
			_, err := caller(func(ctx context.Context) (int, error) {
				deadline, _ := ctx.Deadline()
				assert.Equal(t, time.Second, deadline.Sub(began))
				child, cancel := context.WithTimeout(ctx, time.Hour)
				defer cancel()
				<-child.Done()
				seen <- ctx.Err()
				seen <- child.Err()
				return 0, ctx.Err()
			}).Timeout(time.Second).Timeout(time.Minute).Block(t.Context())
			assertTimedOut(t, err)
			assert.Equal(t, context.DeadlineExceeded, <-seen)
			assert.Equal(t, context.DeadlineExceeded, <-seen, "in a child context")
		})
	}
}

func assertTimedOut(t *testing.T, err error) {
	t.Helper()
	assert.ErrorIs(t, err, millrace.ErrTimeout)
	assert.ErrorIs(t, err, context.DeadlineExceeded)
	var netErr net.Error
	require.ErrorAs(t, err, &netErr)
	assert.True(t, netErr.Timeout())
}

func TestADriverThatNoticesTheDeadlineFirstStillTimesOut(t *testing.T) {
	for name, caller := range callers {
		inBubble(t, name, func(t *testing.T) {
			for range 20 { // the two timers are due in the same instant
				_, err := caller(func(ctx context.Context) (int, error) {
					deadline, _ := ctx.Deadline()
					time.Sleep(time.Until(deadline))
					return 0, fmt.Errorf("driver: %w", context.DeadlineExceeded)
				}).Timeout(time.Second).Block(t.Context())
				assertTimedOut(t, err)
			}
		})
	}
}

func TestEachAttemptHasTheEarlierOfItsOwnDeadlineAndTheCallers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began, deadlines := time.Now(), make(chan time.Duration, 9)
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
		defer cancel()
		_, err := mono.Go(func(ctx context.Context) (int, error) {
			deadline, _ := ctx.Deadline()
			deadlines <- deadline.Sub(began) / time.Second
			<-ctx.Done()
			return 0, ctx.Err()
		}).Timeout(2 * time.Second).Retry(8).Block(ctx)
		assert.ErrorIs(t, err, context.DeadlineExceeded)
		assert.Equal(t, []time.Duration{2, 4, 5}, []time.Duration{<-deadlines, <-deadlines, <-deadlines})
		assert.Empty(t, deadlines)
	})
}

func TestErrSkipMakesAMonoEmpty(t *testing.T) {
	skip := fmt.Errorf("not for us: %w", millrace.ErrSkip)
	skipping := map[string]number{"Handle": mono.Just(0).Handle(func(int, func(int)) error { return skip })}
	for name, caller := range callers {
		skipping[name] = caller(func(context.Context) (int, error) { return 1, skip })
	}
	for name, m := range skipping {
		inBubble(t, name, func(t *testing.T) {
			_, found, err := m.BlockOptional(t.Context())
			require.NoError(t, err)
			assert.False(t, found)
		})
	}
}

func TestBlockOfAMonoWithNothingToReturnSucceeds(t *testing.T) {
	done := mono.FromRunnable(func(context.Context) error { return nil })
	for name, m := range map[string]mono.Mono[struct{}]{
		"FromRunnable": done,
		"skipped":      mono.FromRunnable(func(context.Context) error { return millrace.ErrSkip }),
		"Hide":         done.Hide(),
		"Timeout":      done.SubscribeOn(schedulers.Goroutines()).Timeout(time.Hour),
		"When":         mono.When(done, done),
		"And":          mono.Just(1).And(done),
		"ThenEmpty":    flux.Range(0, 3).ThenEmpty(done),
	} {
		_, err := m.Block(t.Context())
		assert.NoError(t, err, name)
	}
	_, err := mono.Empty[int]().Block(t.Context())
	assert.ErrorIs(t, err, millrace.ErrEmpty)
}

func TestCallsOnGoroutinesShareNoSlots(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began, slow := time.Now(), mono.Go(oneAfterASecond)
		request := mono.Zip3(slow, slow, slow, func(a, b, c int) int { return a + b + c }).Timeout(2 * time.Second)
		total, err := flux.Sum(flux.Range(0, 500).FlatMap(func(int) number { return request }, 500)).Block(t.Context())
		require.NoError(t, err)
		assert.Equal(t, 1500, total)
		assert.Equal(t, time.Second, time.Since(began))
	})
}

func TestExplainWarnsOfAZipExactlyIfItsArmsTakeTurns(t *testing.T) {
	inPlace, apart := mono.FromFunc(oneAfterASecond), mono.Go(oneAfterASecond)
	for name, zip := range map[string]number{
		"both in place":      mono.Zip2(inPlace, inPlace, add),
		"ZipWith":            inPlace.ZipWith(inPlace, add),
		"a list":             mono.Zip(inPlace, inPlace).ThenReturn(2),
		"behind operators":   mono.Zip2(inPlace.Map(increment), inPlace.OnErrorReturn(0), add),
		"behind retries":     mono.Zip2(inPlace.Retry(1), inPlace.Retry(1), add),
		"behind timeouts":    mono.Zip2(inPlace.Timeout(time.Hour), inPlace.Timeout(time.Hour), add),
		"one hop for both":   mono.Zip2(inPlace, inPlace, add).SubscribeOn(schedulers.BoundedElastic()),
		"both apart":         mono.Zip2(apart, apart, add),
		"the last in place":  mono.Zip2(apart, inPlace, add),
		"the first in place": mono.Zip2(inPlace, apart, add),
		"one call":           mono.Zip2(inPlace, mono.Just(1), add),
	} {
		inBubble(t, name, func(t *testing.T) {
			began := time.Now()
			_, err := zip.Block(t.Context())
			require.NoError(t, err)
			if time.Since(began) > time.Second {
				assert.Contains(t, zip.Explain().String(), "one after another")
			} else {
				assert.Empty(t, zip.Explain().Warnings())
			}
		})
	}
}

func TestATaskOfAnElasticPoolMayBlockOnItsOwnPool(t *testing.T) {
	for name, wait := range map[string]func(context.Context, number) (int, error){
		"Block":         func(ctx context.Context, m number) (int, error) { return m.Block(ctx) },
		"a new context": func(_ context.Context, m number) (int, error) { return m.Block(context.Background()) },
		"Cache":         func(ctx context.Context, m number) (int, error) { return m.Cache().Block(ctx) },
		"Timeout":       func(ctx context.Context, m number) (int, error) { return m.Timeout(time.Hour).Block(ctx) },
		"BlockLast":     func(ctx context.Context, m number) (int, error) { return flux.From(m).Hide().BlockLast(ctx) },
		"ToFuture":      func(ctx context.Context, m number) (int, error) { return mono.FromFuture(m.ToFuture(ctx)).Block(ctx) },
		"Seq": func(ctx context.Context, m number) (last int, err error) {
			for last, err = range flux.From(m).Seq(ctx) {
				continue
			}
			return last, err
		},
	} {
		for _, workers := range []int{1, 3} {
			inBubble(t, fmt.Sprint(name, "/", workers), func(t *testing.T) {
				pool := schedulers.NewBoundedElastic("io", workers, 100)
				defer pool.Close()
				nested := mono.FromFunc(oneAfterASecond).SubscribeOn(pool)
				for range 2 {
					inner := nested
					nested = mono.FromFunc(func(ctx context.Context) (int, error) { return wait(ctx, inner) }).SubscribeOn(pool)
				}
				began := time.Now()
				total, err := flux.Sum(flux.Range(0, 12).FlatMap(func(int) number { return nested }, 12)).Block(t.Context())
				require.NoError(t, err)
				assert.Equal(t, 12, total)
				ideal := time.Duration(12/workers) * time.Second
				assert.GreaterOrEqual(t, time.Since(began), ideal, "no more slots are used than there are")
				if name != "a new context" { // which lends its slot only once the pool has been full
					assert.Equal(t, ideal, time.Since(began), "every slot is used")
				}
			})
		}
	}
}

func TestBlockFailsExactlyWhenItsCallerMustNotBlock(t *testing.T) {
	inner := mono.Delay(time.Second).ThenReturn(1)
	for name, scheduler := range map[string]schedulers.Scheduler{"Single": schedulers.Single(), "Parallel": schedulers.Parallel()} {
		inBubble(t, name+"/on it", func(t *testing.T) {
			_, err := mono.FromFunc(inner.Block).SubscribeOn(scheduler).Block(t.Context())
			assert.ErrorIs(t, err, schedulers.ErrRejected)
		})
		inBubble(t, name+"/on it with a new context", func(t *testing.T) {
			_, err := mono.FromFunc(func(context.Context) (int, error) { return inner.Map(increment).Block(t.Context()) }).SubscribeOn(scheduler).Block(t.Context())
			assert.ErrorIs(t, err, schedulers.ErrRejected)
		})
		inBubble(t, name+"/elsewhere with its context", func(t *testing.T) {
			got, err := mono.Create(func(ctx context.Context, done func(int, error)) {
				go func() { done(inner.Block(ctx)) }()
			}).SubscribeOn(scheduler).Block(t.Context())
			require.NoError(t, err)
			assert.Equal(t, 1, got)
		})
	}
}

func TestAFailedReleaseIsReturnedBelowAnyStage(t *testing.T) {
	resource := func(body number) number {
		return mono.UsingWhen(mono.Just(0), func(int) number { return body },
			func(int, error) number { return mono.Delay(time.Minute).Then(mono.Error[int](errCall)) })
	}
	soon, endless := mono.Delay(time.Second).ThenReturn(1), resource(mono.Never[int]())
	stubborn := mono.Go(func(context.Context) (int, error) { time.Sleep(time.Hour); return 0, nil })
	for name, m := range map[string]number{
		"a fallback in the work": resource(stubborn.Timeout(time.Second).OnErrorReturn(1)),
		"a zip":                  resource(soon).ZipWith(soon, add),
		"a zip that is empty":    endless.ZipWith(soon.IgnoreElement(), add),
		"a zip that fails":       endless.ZipWith(soon.Then(mono.Error[int](assert.AnError)), add),
		"a list that is empty":   mono.Zip(endless, soon.IgnoreElement()).ThenReturn(1),
		"FlatMap":                soon.FlatMap(func(int) number { return resource(soon) }),
		"FirstWithSignal":        mono.FirstWithSignal(endless, soon),
		"FirstWithValue":         mono.FirstWithValue(endless, soon),
		"Take":                   endless.Take(time.Second),
		"TakeUntilOther":         endless.TakeUntilOther(soon),
		"HasElement":             resource(soon).HasElement().ThenReturn(1),
		"a Timeout with time":    resource(soon).Timeout(time.Hour),
	} {
		inBubble(t, name, func(t *testing.T) {
			_, err := m.Block(t.Context())
			assert.ErrorIs(t, err, errCall)
			time.Sleep(2 * time.Hour)
		})
	}
}

func TestATaskOfAnExecutorMayBlockOnItsOwnExecutor(t *testing.T) {
	for _, workers := range []int{1, 3} {
		inBubble(t, fmt.Sprint(workers), func(t *testing.T) {
			executor := executorOf(t, workers, 100)
			nested := mono.FromFunc(oneAfterASecond).SubscribeOn(executor)
			for range 2 {
				nested = mono.FromFunc(nested.Block).SubscribeOn(executor)
			}
			began := time.Now()
			total, err := flux.Sum(flux.Range(0, 12).FlatMap(func(int) number { return nested }, 12)).Block(t.Context())
			require.NoError(t, err)
			assert.Equal(t, 12, total)
			assert.GreaterOrEqual(t, time.Since(began), time.Duration(12/workers)*time.Second, "no more run at once than it has workers")
		})
	}
}

func TestATaskLendsItsSlotWhileItWaitsForAPermitOrForRoom(t *testing.T) {
	inBubble(t, "permit", func(t *testing.T) {
		pool, bulkhead := schedulers.NewBoundedElastic("io", 1, 100), resilience.NewBulkhead("db", 1, time.Minute)
		defer pool.Close()
		query := mono.FromRunnable(func(ctx context.Context) error {
			return bulkhead.Do(ctx, func(ctx context.Context) error {
				_, err := mono.FromFunc(oneAfterASecond).SubscribeOn(pool).Block(ctx)
				return err
			})
		}).SubscribeOn(pool)
		began := time.Now()
		_, err := mono.When[struct{}](query, query, query).Block(t.Context())
		require.NoError(t, err)
		assert.Equal(t, 3*time.Second, time.Since(began))
	})
	inBubble(t, "room", func(t *testing.T) {
		pool, sink := schedulers.NewBoundedElastic("io", 1, 100), sinks.NewUnicast[int](sinks.Buffer(1))
		defer pool.Close()
		count := sink.Flux().PublishOn(pool, flux.Prefetch(1)).Count().ToFuture(t.Context())
		_, err := mono.FromRunnable(func(ctx context.Context) (err error) {
			for i := 0; i < 10 && err == nil; i++ {
				err = sink.Emit(ctx, i)
			}
			return errors.Join(err, sink.Complete())
		}).SubscribeOn(pool).Block(t.Context())
		require.NoError(t, err)
		got, err := count.Get()
		require.NoError(t, err)
		assert.EqualValues(t, 10, got)
	})
}

// executorOf returns another library's pool, with a bounded queue.
func executorOf(t *testing.T, workers, queue int) schedulers.Scheduler {
	tasks := make(chan func(), queue)
	t.Cleanup(func() { close(tasks) })
	for range workers {
		go func() {
			for task := range tasks {
				task()
			}
		}()
	}
	return schedulers.FromExecutor("other", func(task func()) error {
		select {
		case tasks <- task:
			return nil
		default:
			return errors.New("full")
		}
	})
}

func TestNestedCallsLeaveNothingInAnExecutorsQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		executor := executorOf(t, 1, 4)
		inner := flux.Range(0, 100).ConcatMap(func(int) number { return mono.FromFunc(oneAfterASecond).SubscribeOn(executor) })
		total, err := mono.FromFunc(flux.Sum(inner).Block).SubscribeOn(executor).Block(t.Context())
		require.NoError(t, err)
		assert.Equal(t, 100, total)
	})
}

func TestANestedTimeoutIsOnTimeWhileAnExecutorHasIdleWorkers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		executor := executorOf(t, 8, 8)
		deaf := mono.FromSupplier(func() int { time.Sleep(time.Hour); return 1 }).SubscribeOn(executor).Timeout(time.Second)
		began := time.Now()
		for range 7 {
			_, err := mono.FromFunc(deaf.Block).SubscribeOn(executor).Block(t.Context())
			assert.ErrorIs(t, err, millrace.ErrTimeout)
		}
		assert.Equal(t, 7*time.Second, time.Since(began))
		time.Sleep(time.Hour)
	})
}
