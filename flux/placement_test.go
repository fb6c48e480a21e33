package flux_test

import (
	"bytes"
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/schedulers"
)

// A place is a scheduler that can tell whether a goroutine is running one of its tasks.
type place struct {
	name    string
	pool    *schedulers.Pool
	inTasks sync.Map
	strays  atomic.Int64
	visits  atomic.Int64
}

func newPlace(t *testing.T, name string, workers int) *place {
	p := &place{name: name, pool: schedulers.NewParallel(name, workers)}
	t.Cleanup(func() {
		assert.Positive(t, p.visits.Load(), "callbacks meant for %s", name)
		assert.Zero(t, p.strays.Load(), "callbacks that ran off %s", name)
	})
	return p
}

func goroutineID() string {
	header := make([]byte, 32)
	return string(bytes.Fields(header[:runtime.Stack(header, false)])[1])
}

func (p *place) Schedule(task func()) error {
	return p.pool.Schedule(func() {
		id := goroutineID()
		p.inTasks.Store(id, true)
		defer p.inTasks.Delete(id)
		task()
	})
}

func (p *place) check(int) {
	p.visits.Add(1)
	if _, here := p.inTasks.Load(goroutineID()); !here {
		p.strays.Add(1)
	}
}

func TestCallbacksRunWhereTheChainSays(t *testing.T) {
	const n = 3000
	chains := map[string]func(a, b *place) flux.Flux[int]{
		"several of each": func(a, b *place) flux.Flux[int] {
			return flux.Range(0, n).DoOnNext(a.check).SubscribeOn(a).SubscribeOn(b).
				PublishOn(b).DoOnNext(b.check).PublishOn(a).DoOnNext(a.check).PublishOn(b).DoOnNext(b.check)
		},
		"SubscribeOn below PublishOn": func(a, b *place) flux.Flux[int] {
			return flux.Range(0, n).DoOnNext(a.check).PublishOn(b).DoOnNext(b.check).SubscribeOn(a)
		},
		"around FlatMap": func(a, b *place) flux.Flux[int] {
			return flux.Range(0, n).DoOnNext(a.check).
				FlatMapSequential(func(i int) mono.Mono[int] { a.check(i); return asyncJust(i) }, 8).DoOnNext(a.check).
				SubscribeOn(a).PublishOn(b).
				FlatMapSequential(func(i int) mono.Mono[int] { b.check(i); return asyncJust(i) }, 8).DoOnNext(b.check)
		},
		"around MapAsync": func(a, b *place) flux.Flux[int] {
			return flux.Range(0, n).DoOnNext(a.check).MapAsync(echo, 8).DoOnNext(a.check).SubscribeOn(a).
				PublishOn(b).MapAsync(echo, 8).DoOnNext(b.check)
		},
		"around ConcatMap": func(a, b *place) flux.Flux[int] {
			return flux.Range(0, n).DoOnNext(a.check).ConcatMap(asyncInt).DoOnNext(a.check).SubscribeOn(a).
				PublishOn(b).ConcatMap(asyncInt).DoOnNext(b.check)
		},
		"slices between two SubscribeOn": func(a, b *place) flux.Flux[int] {
			return flux.Range(0, n/3).SubscribeOn(a).
				FlatMapIterable(func(i int) []int { return []int{3 * i, 3*i + 1, 3*i + 2} }).DoOnNext(a.check).
				DoOnRequest(func(int64) { b.check(0) }).SubscribeOn(b)
		},
		"after an asynchronous part of Concat": func(a, b *place) flux.Flux[int] {
			return flux.Concat(asyncJust(0), flux.Range(1, n-1).DoOnNext(a.check)).SubscribeOn(a).PublishOn(b).DoOnNext(b.check)
		},
		"FromChan": func(a, b *place) flux.Flux[int] {
			ch := make(chan int, n)
			for i := range n {
				ch <- i
			}
			close(ch)
			return flux.FromChan(ch).DoOnNext(a.check).SubscribeOn(a).PublishOn(b).DoOnNext(b.check)
		},
	}
	for name, chain := range chains {
		t.Run(name, func(t *testing.T) {
			var got []int
			for v, err := range chain(newPlace(t, "a", 1), newPlace(t, "b", 2)).Seq(t.Context()) {
				require.NoError(t, err)
				got = append(got, v)
			}
			assert.Equal(t, firstInts(n), got)
		})
	}
}

func TestPublishOnRunsAFuncOnItsScheduler(t *testing.T) {
	s := newPlace(t, "s", 1)
	_, err := mono.FromFunc(func(context.Context) (int, error) { s.check(0); return 0, nil }).
		PublishOn(s).DoOnNext(s.check).Block(t.Context())
	require.NoError(t, err)
}

func TestPublishOnSendsAnErrorAfterItsQueue(t *testing.T) {
	got, err := flux.Concat(flux.Range(0, 100), flux.Error[int](errPlanted)).PublishOn(schedulers.Single()).ToSlice(t.Context())
	require.ErrorIs(t, err, errPlanted)
	assert.Equal(t, firstInts(100), got)
}

func TestALoneElementCrossesWhileTheSourceBlocks(t *testing.T) {
	chains := map[string]func(flux.Flux[int]) flux.Flux[int]{
		"PublishOn": func(f flux.Flux[int]) flux.Flux[int] { return f.PublishOn(schedulers.Single(), flux.Prefetch(4)) },
		"MapAsync":  func(f flux.Flux[int]) flux.Flux[int] { return f.MapAsync(echo, 4) },
		"FlatMap":   func(f flux.Flux[int]) flux.Flux[int] { return f.FlatMap(asyncInt, 4) },
		"MapAsync under SubscribeOn": func(f flux.Flux[int]) flux.Flux[int] {
			return f.MapAsync(echo, 4).SubscribeOn(schedulers.BoundedElastic())
		},
	}
	for name, chain := range chains {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				// Each element waits for the answer to the one before.
				answers := make(chan int, 1)
				source := flux.FromSeq(func(yield func(int) bool) {
					for i := 0; i < 50 && yield(i); i = <-answers + 1 {
					}
				})
				var got []int
				for v, err := range chain(source).Seq(t.Context()) {
					require.NoError(t, err)
					got = append(got, v)
					answers <- v
				}
				assert.Equal(t, firstInts(50), got)
			})
		})
	}
}

func TestEndlessStreamsShareOneWorker(t *testing.T) {
	hops := map[string]func(flux.Flux[int], schedulers.Scheduler) flux.Flux[int]{
		"SubscribeOn": func(f flux.Flux[int], s schedulers.Scheduler) flux.Flux[int] { return f.SubscribeOn(s) },
		"PublishOn":   func(f flux.Flux[int], s schedulers.Scheduler) flux.Flux[int] { return f.PublishOn(s) },
	}
	for name, hop := range hops {
		t.Run(name, func(t *testing.T) {
			one := closedWithTest(t, schedulers.NewSingle("one"))
			var produced atomic.Int64
			ranging := hop(flux.Range(0, 1<<31-1), one).SubscribeFunc(t.Context(), nil, nil, nil)
			iterating := hop(naturals(&produced), one).SubscribeFunc(t.Context(), nil, nil, nil)
			got, err := hop(flux.Range(0, 2000), one).ToSlice(t.Context())
			require.NoError(t, err)
			assert.Len(t, got, 2000)
			for _, endless := range []flux.Handle{ranging, iterating} {
				endless.Cancel()
				require.ErrorIs(t, endless.Wait(), context.Canceled)
			}
		})
	}
}

func TestCallsOverlapASlowConsumer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const n, call, write = 160, 16 * time.Millisecond, time.Millisecond
		var produced atomic.Int64
		start := time.Now()
		err := naturals(&produced).Take(n).
			MapAsyncUnordered(func(_ context.Context, v int) (int, error) {
				// An answer in the very instant in which the source sends is written from the source's
				// goroutine, which then sends nothing for a few writes. So no two things happen together.
				time.Sleep(call + time.Duration(1+v*v))
				return v, nil
			}, 16).
			ForEach(t.Context(), func(int) error { time.Sleep(write); return nil })
		require.NoError(t, err)
		assert.Less(t, time.Since(start), n*write*5/4, "calls and writes took turns")
	})
}

func TestASilentSourceDoesNotDrownOutTheOthers(t *testing.T) {
	silent := flux.Create(func(ctx context.Context, _ func(int) bool) error { <-ctx.Done(); return nil })
	chains := map[string]flux.Flux[int]{
		"Merge":           flux.Merge(silent, flux.Just(1)),
		"FirstWithSignal": flux.FirstWithSignal(silent, flux.Just(1)),
		"SwitchMap":       flux.Just(silent, flux.Just(1)).SwitchMap(flux.Self[flux.Flux[int]]),
		"TakeUntilOther":  flux.Just(1).TakeUntilOther(silent),
	}
	for name, chain := range chains {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				got, err := chain.Take(1).ToSlice(t.Context())
				require.NoError(t, err)
				assert.Equal(t, []int{1}, got)
			})
		})
	}
}

func TestCancelReachesASourceThatKeepsARouterFromItsWorker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var calls atomic.Int64
		handle := flux.Range(0, 1000).PublishOn(schedulers.Single()).
			DoOnNext(func(int) { calls.Add(1); time.Sleep(time.Second) }).
			Window(1).ConcatMap(flux.Self[flux.Flux[int]]).
			SubscribeFunc(t.Context(), nil, nil, nil)
		time.Sleep(2500 * time.Millisecond)
		handle.Cancel()
		require.ErrorIs(t, handle.Wait(), context.Canceled)
		assert.EqualValues(t, 3, calls.Load())
	})
}

func TestALateFallbackKeepsToItsScheduler(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newPlace(t, "b", 1)
		s := subscribeManually(t.Context(), flux.Error[int](errPlanted).PublishOn(b).OnErrorReturn(7).DoOnNext(b.check))
		synctest.Wait()
		s.Request(1)
		synctest.Wait()
		assert.Equal(t, []int{7}, s.seen())
	})
}
