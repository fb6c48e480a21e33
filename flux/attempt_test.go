package flux_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/millrace-go/millrace"
	streamctx "github.com/millrace-go/millrace/context"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/resilience"
	"github.com/millrace-go/millrace/schedulers"
)

// FlatMap does not subscribe to a call with a Timeout and recoveries unless the call fails.

// An attemptScript is one inner stream.
type attemptScript struct {
	Tries      []string // what each call does; further ones return
	Timed      bool
	Recoveries []string
}

func attemptScripts() *rapid.Generator[attemptScript] {
	tries := rapid.SampledFrom([]string{"return", "fail", "panic", "exit", "obey", "late", "late failure"})
	recoveries := rapid.SampledFrom([]string{"Retry", "RetryBackoff", "OnErrorReturn", "OnErrorResume", "OnErrorComplete", "OnErrorMap"})
	return rapid.Custom(func(rt *rapid.T) attemptScript {
		return attemptScript{
			rapid.SliceOfN(tries, 0, 3).Draw(rt, "tries"), rapid.Bool().Draw(rt, "timed"), rapid.SliceOfN(recoveries, 0, 2).Draw(rt, "recoveries"),
		}
	})
}

// about returns up to twice d, and differs for each key, so that no two things happen together.
func about(d time.Duration, id, key int) time.Duration {
	return d + time.Duration(rand.New(rand.NewPCG(uint64(id), uint64(key))).Int64N(int64(d)))
}

func (c *callTrial) attempt(id int, script attemptScript, host schedulers.Scheduler) mono.Mono[int] {
	var calls atomic.Int32
	m := mono.FromFunc(func(ctx context.Context) (int, error) {
		try, act := int(calls.Add(1)-1), "return"
		if try < len(script.Tries) {
			act = script.Tries[try]
		}
		c.note("call", id, try)
		switch act {
		case "obey":
			select {
			case <-ctx.Done():
			case <-time.After(time.Hour):
			}
		case "late", "late failure":
			time.Sleep(time.Minute)
		}
		time.Sleep(about(time.Second, id, try))
		switch c.note("returns", id, try, ctx.Err() != nil, errors.Is(context.Cause(ctx), millrace.ErrTimeout)); act {
		case "fail", "late failure":
			return 0, errPlanted
		case "panic":
			panic("planted")
		case "exit":
			runtime.Goexit()
		}
		return 10*id + try, nil
	}).SubscribeOn(host)
	if c.subscribed {
		m = m.DoOnRequest(func(int64) {})
	}
	if script.Timed {
		m = m.Timeout(about(3*time.Second, id, -1))
	}
	for i, recovery := range script.Recoveries {
		m = c.recovering(m, recovery, id, about(time.Second, id, -2-i))
	}
	return m
}

func (c *callTrial) recovering(m mono.Mono[int], operator string, id int, pause time.Duration) mono.Mono[int] {
	switch operator {
	case "Retry":
		return m.Retry(1)
	case "RetryBackoff":
		return m.RetryBackoff(resilience.NewBackoff(2, pause, resilience.Jitter(0)))
	case "OnErrorReturn":
		return m.OnErrorReturn(-id)
	case "OnErrorResume":
		return m.OnErrorResume(func(err error) mono.Mono[int] {
			c.note("resumes", id, err)
			return mono.Delay(pause).Map(func(int64) int { return -id }).DoOnCancel(func() { c.note("fallback cancelled", id) })
		})
	case "OnErrorComplete":
		return m.OnErrorComplete(errPlanted)
	}
	return m.OnErrorMap(func(err error) error { return errors.Join(errors.ErrUnsupported, err) })
}

// letCallsStart keeps a call that has just been submitted from racing the cancellation of a Take.
func letCallsStart(int) { time.Sleep(time.Nanosecond) }

func TestRandomAttemptsFlattenAsSubscriptionsDo(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		scripts := rapid.SliceOfN(attemptScripts(), 1, 6).Draw(rt, "scripts")
		concurrency, workers := rapid.IntRange(1, 4).Draw(rt, "concurrency"), rapid.IntRange(1, 5).Draw(rt, "workers")
		take, patience := rapid.IntRange(1, 8).Draw(rt, "take"), rapid.SampledFrom([]int{2, 5, 70, 1e6}).Draw(rt, "patience")
		ordered, delays, discards := rapid.Bool().Draw(rt, "ordered"), rapid.Bool().Draw(rt, "delays"), rapid.Bool().Draw(rt, "discards")
		assertSameBothWays(t, rt, func(ctx context.Context, trial *callTrial) {
			host := schedulers.NewBoundedElastic("host", workers, 10)
			defer host.Close()
			inner := func(id int) mono.Mono[int] { return trial.attempt(id, scripts[id], host) }
			f := flattenEach(len(scripts), inner, concurrency, ordered, delays)
			if f = f.DoOnNext(letCallsStart).Take(take); discards {
				f = f.DoOnDiscard(func(v int) { trial.note("discarded", v) })
			}
			leased := flux.Using(func(context.Context) (int, error) { return 0, nil }, func(int) flux.Flux[int] { return f },
				func(context.Context, int) error { trial.note("released"); return nil })

			ctx, cancel := context.WithTimeout(ctx, about(time.Duration(patience)*time.Second, -1, 0))
			defer cancel()
			trial.consume(ctx, leased)
			time.Sleep(2 * time.Hour) // for the calls that were given up on
		})
	})
}

func TestCallsThatRaceTheirTimeoutAreDeliveredOrDiscardedOnce(t *testing.T) {
	const n = 20_000
	host := schedulers.NewBoundedElastic("host", 8, n)
	var made, accounted [n]atomic.Int32
	results, err := flux.Range(0, n).FlatMapSequential(func(i int) mono.Mono[int] {
		limit := time.Hour // for long enough that the calls come to be answered in rounds
		if i%200 > 180 {
			limit = time.Duration(1 + i%7*500)
		}
		return mono.FromFunc(func(context.Context) (int, error) {
			made[i].Add(1)
			return i, nil
		}).SubscribeOn(host).Timeout(limit).Retry(1).OnErrorComplete(millrace.ErrTimeout)
	}, 16).DoOnDiscard(func(i int) { accounted[i].Add(1) }).ToSlice(t.Context())
	require.NoError(t, err)
	require.NoError(t, host.Shutdown(t.Context()))

	assert.True(t, slices.IsSorted(results))
	assert.Greater(t, len(results), n*9/10)
	for _, i := range results {
		accounted[i].Add(1)
	}
	for i := range made {
		require.Equal(t, made[i].Load(), accounted[i].Load(), "element %d", i)
	}
}

func TestAFallbacksValueIsSentBeforeItsError(t *testing.T) {
	inner := func(int) mono.Mono[int] {
		return mono.FromFunc(func(context.Context) (int, error) { return 0, errPlanted }).SubscribeOn(schedulers.BoundedElastic()).
			OnErrorResume(func(error) mono.Mono[int] { return mono.Just(7).DoOnTerminate(func() { panic("planted") }) })
	}
	for _, f := range []flux.Flux[int]{flux.Range(0, 3).FlatMap(inner, 1), flux.Range(0, 3).FlatMapSequential(inner, 1)} {
		got, err := f.ToSlice(t.Context())
		assert.Equal(t, []int{7}, got)
		assert.ErrorAs(t, err, new(*millrace.PanicError))
	}
}

func TestClosingASchedulerEndsEveryQueuedCallQuietly(t *testing.T) {
	afters := map[string]func(mono.Mono[int]) mono.Mono[int]{
		"bare":    func(m mono.Mono[int]) mono.Mono[int] { return m },
		"retried": func(m mono.Mono[int]) mono.Mono[int] { return m.Timeout(time.Hour).Retry(1) },
		"Goexit in the fallback": func(m mono.Mono[int]) mono.Mono[int] {
			return m.OnErrorResume(func(error) mono.Mono[int] { runtime.Goexit(); return m })
		},
	}
	for name, after := range afters {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				host := schedulers.NewBoundedElastic("host", 1, 100)
				time.AfterFunc(time.Second, host.Close)
				var rejections atomic.Int32
				ctx := streamctx.WithDroppedErrorHook(t.Context(), func(_ context.Context, err error) {
					if errors.Is(err, schedulers.ErrRejected) {
						rejections.Add(1)
					}
				})
				slow := mono.FromFunc(func(context.Context) (int, error) { time.Sleep(time.Minute); return 0, nil }).SubscribeOn(host)
				_, err := flux.Range(0, 16).FlatMap(func(int) mono.Mono[int] { return after(slow) }, 16).ToSlice(ctx)
				require.Error(t, err)
				assert.LessOrEqual(t, rejections.Load(), int32(1), "only the one that a Goexit has displaced")
			})
		})
	}
}
