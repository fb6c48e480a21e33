package flux_test

import (
	"context"
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/schedulers"
)

type callFunc = func(context.Context, int) (int, error)

func onElastic(call callFunc) func(int) mono.Mono[int] {
	return func(v int) mono.Mono[int] {
		return mono.FromFunc(func(ctx context.Context) (int, error) { return call(ctx, v) }).SubscribeOn(elasticFor16)
	}
}

// elasticFor16 is the shared pool, unless so few cores leave that too small.
var elasticFor16 = schedulers.FromExecutor("goroutines", func(task func()) error { go task(); return nil })

// fanOuts are the ways to make concurrent calls.
var fanOuts = map[string]func(f flux.Flux[int], call callFunc, concurrency int) flux.Flux[int]{
	"FlatMap": func(f flux.Flux[int], call callFunc, n int) flux.Flux[int] { return f.FlatMap(onElastic(call), n) },
	"FlatMap with Timeout and Retry": func(f flux.Flux[int], call callFunc, n int) flux.Flux[int] {
		return f.FlatMap(func(v int) mono.Mono[int] { return onElastic(call)(v).Timeout(time.Hour).Retry(0) }, n)
	},
	"FlatMapSequential": func(f flux.Flux[int], call callFunc, n int) flux.Flux[int] {
		return f.FlatMapSequential(onElastic(call), n)
	},
	"MapAsync":          func(f flux.Flux[int], call callFunc, n int) flux.Flux[int] { return f.MapAsync(call, n) },
	"MapAsyncUnordered": func(f flux.Flux[int], call callFunc, n int) flux.Flux[int] { return f.MapAsyncUnordered(call, n) },
}

func forEachFanOut(t *testing.T, test func(t *testing.T, fanOut func(flux.Flux[int], callFunc, int) flux.Flux[int])) {
	for name, fanOut := range fanOuts {
		t.Run(name, func(t *testing.T) { synctest.Test(t, func(t *testing.T) { test(t, fanOut) }) })
	}
}

func sleeper(running *peakGauge) callFunc {
	return func(_ context.Context, v int) (int, error) {
		defer running.enter()()
		time.Sleep(30 * time.Millisecond)
		return v, nil
	}
}

func TestExactlyTheConcurrencyIsInFlight(t *testing.T) {
	check := func(t *testing.T, fanOut func(flux.Flux[int], callFunc, int) flux.Flux[int]) {
		var running peakGauge
		start := time.Now()
		got, err := fanOut(flux.Range(0, 1000), sleeper(&running), 16).ToSlice(t.Context())
		require.NoError(t, err)
		assert.ElementsMatch(t, firstInts(1000), got)
		assert.Equal(t, 16, running.peak)
		assert.Equal(t, 63*30*time.Millisecond, time.Since(start))
	}
	forEachFanOut(t, check)
	synctest.Test(t, func(t *testing.T) {
		pool := closedWithTest(t, schedulers.NewBoundedElastic("pool", 20, 10))
		check(t, func(f flux.Flux[int], call callFunc, n int) flux.Flux[int] {
			return f.FlatMap(func(v int) mono.Mono[int] {
				return mono.FromFunc(func(ctx context.Context) (int, error) { return call(ctx, v) }).SubscribeOn(pool)
			}, n)
		})
	})
}

func TestAFailureCancelsItsSiblingsAndIsWaitedFor(t *testing.T) {
	failures := map[string]func() error{
		"error":  func() error { return errPlanted },
		"panic":  func() error { panic(errPlanted) },
		"Goexit": func() error { runtime.Goexit(); return nil },
	}
	for name, fail := range failures {
		t.Run(name, func(t *testing.T) {
			forEachFanOut(t, func(t *testing.T, fanOut func(flux.Flux[int], callFunc, int) flux.Flux[int]) {
				var running peakGauge
				_, err := fanOut(flux.Range(0, 100), func(ctx context.Context, v int) (int, error) {
					defer running.enter()()
					if v == 3 {
						time.Sleep(time.Second)
						return 0, fail()
					}
					<-ctx.Done()
					time.Sleep(time.Minute)
					return 0, ctx.Err()
				}, 8).ToSlice(t.Context())

				if name != "Goexit" {
					require.ErrorIs(t, err, errPlanted)
				}
				if name != "error" {
					var panicked *millrace.PanicError
					require.ErrorAs(t, err, &panicked)
					assert.Contains(t, string(panicked.Stack), "concurrency_test.go")
				}
				assert.Equal(t, 8, running.peak)
				assert.Zero(t, running.now, "callbacks outlived ToSlice")
			})
		})
	}
}

func TestReadAheadIsTheConcurrency(t *testing.T) {
	forEachFanOut(t, func(t *testing.T, fanOut func(flux.Flux[int], callFunc, int) flux.Flux[int]) {
		var produced atomic.Int64
		s := subscribeManually(t.Context(), fanOut(naturals(&produced), echo, 8))
		s.Request(5)
		synctest.Wait()
		assert.Len(t, s.seen(), 5)
		assert.EqualValues(t, 5+8, produced.Load())
		s.Cancel()
	})
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestAnEndlessSourceAndASlowConsumerHoldConstantMemory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const early, late = 2_000, 22_000
		var produced atomic.Int64
		var consumed, before, after int64
		err := naturals(&produced).
			FlatMap(func(int) mono.Mono[[]byte] { return asyncJust(make([]byte, 1024)) }, 16).
			PublishOn(schedulers.Parallel()).
			ForEach(t.Context(), func([]byte) error {
				time.Sleep(time.Millisecond)
				switch consumed++; consumed {
				case early:
					before = liveHeap()
				case late:
					after = liveHeap()
					return errPlanted
				}
				return nil
			})
		require.ErrorIs(t, err, errPlanted)
		assert.LessOrEqual(t, produced.Load(), int64(late+256+16))
		assert.Less(t, after-before, int64(512<<10))
	})
}

func TestStacksStayFlat(t *testing.T) {
	const n = 20_000
	chains := map[string]func(probe func(int)) flux.Flux[int]{
		"Retry": func(probe func(int)) flux.Flux[int] {
			return flux.Concat(flux.Just(1).DoOnNext(probe), flux.Error[int](errPlanted)).Retry(n - 2).OnErrorReturn(0)
		},
		"Concat": func(probe func(int)) flux.Flux[int] {
			sources := make([]millrace.Publisher[int], n)
			for i := range sources {
				sources[i] = flux.Just(i).DoOnNext(probe)
			}
			return flux.Concat(sources...)
		},
		"ConcatMap": func(probe func(int)) flux.Flux[int] {
			return flux.Range(0, n).ConcatMap(func(v int) mono.Mono[int] { return mono.Just(v).DoOnNext(probe) })
		},
		"FlatMap": func(probe func(int)) flux.Flux[int] {
			return flux.Range(0, n).FlatMap(func(v int) mono.Mono[int] { return mono.Just(v).DoOnNext(probe) }, 1000)
		},
		"Request from OnNext": func(probe func(int)) flux.Flux[int] { return flux.Range(0, n).DoOnNext(probe) },
	}
	for name, chain := range chains {
		t.Run(name, func(t *testing.T) {
			deepest, frames := 0, make([]uintptr, 200)
			s := subscribeManually(t.Context(), chain(func(int) { deepest = max(deepest, runtime.Callers(0, frames)) }))
			s.onNext = func(int) { s.Request(1) }
			s.Request(1)
			assert.Len(t, s.seen(), n)
			assert.Less(t, deepest, 50)
		})
	}
}

// Thousands of instant calls come to be answered in rounds. A failure is a deadlock of the bubble.
func TestACallStartsWhileTheCallbackAfterItBlocks(t *testing.T) {
	const n = 5000
	for late := n - 40; late < n-20; late++ {
		synctest.Test(t, func(t *testing.T) {
			started := make(chan struct{})
			got, err := flux.Range(0, n).FlatMap(func(i int) mono.Mono[int] {
				if i == late+1 {
					<-started
				}
				return mono.FromFunc(func(context.Context) (int, error) {
					if i == late {
						close(started)
					}
					return i, nil
				}).SubscribeOn(schedulers.BoundedElastic())
			}, 8).Count().Block(t.Context())
			require.NoError(t, err)
			assert.EqualValues(t, n, got)
		})
	}
}
