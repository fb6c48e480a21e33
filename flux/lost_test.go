package flux_test

import (
	"context"
	"sync/atomic"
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

func filledChan(n int) chan int {
	ch := make(chan int, n)
	for v := range n {
		ch <- v
	}
	close(ch)
	return ch
}

func filledSink(t *testing.T, sink *sinks.Many[int], n int) ints {
	for v := range n {
		require.NoError(t, sink.TryEmit(v))
	}
	require.NoError(t, sink.Complete())
	return sink.Flux()
}

// failsOnceAt is slow to fail, so that the stages above it have read ahead.
func failsOnceAt(bad int) func(context.Context, int) (int, error) {
	var failed atomic.Bool
	return func(_ context.Context, v int) (int, error) {
		if v == bad && !failed.Swap(true) {
			time.Sleep(time.Second)
			return 0, errPlanted
		}
		return v, nil
	}
}

// onceOnly has the sources that cannot replay. Each sends 0 to 99 through the given stages.
var onceOnly = map[string]func(*testing.T, func(ints) ints) ints{
	"channel": func(_ *testing.T, stages func(ints) ints) ints { return stages(flux.FromChan(filledChan(100))) },
	"channel in Defer": func(_ *testing.T, stages func(ints) ints) ints {
		ch := filledChan(100)
		return stages(flux.Defer(func(context.Context) ints { return flux.FromChan(ch) }))
	},
	"channel in FlatMap": func(_ *testing.T, stages func(ints) ints) ints {
		return stages(flux.Just(filledChan(100)).FlatMap(func(ch chan int) ints { return flux.FromChan(ch) }, 1))
	},
	"channel in Merge": func(_ *testing.T, stages func(ints) ints) ints {
		return stages(flux.Empty[int]().MergeWith(flux.FromChan(filledChan(100))))
	},
	"unicast sink": func(t *testing.T, stages func(ints) ints) ints {
		return stages(filledSink(t, sinks.NewUnicast[int](), 100))
	},
	"multicast sink": func(t *testing.T, stages func(ints) ints) ints {
		return stages(filledSink(t, sinks.NewMulticast[int](), 100))
	},
	"group": func(_ *testing.T, stages func(ints) ints) ints {
		return flux.Range(0, 100).GroupBy(func(int) int { return 0 }).FlatMap(func(g flux.Group[int, int]) ints { return stages(g.Flux) }, 1)
	},
	"window": func(_ *testing.T, stages func(ints) ints) ints {
		return flux.Range(0, 100).Window(100).ConcatMap(stages)
	},
}

var readsAhead = map[string]func(ints) ints{
	"PublishOn": func(f ints) ints { return f.PublishOn(schedulers.BoundedElastic()).TryMap(failsOnceAt(3)) },
	"MapAsync":  func(f ints) ints { return f.MapAsync(failsOnceAt(3), 8) },
	"FlatMapSequential": func(f ints) ints {
		call := failsOnceAt(3)
		return f.FlatMapSequential(func(v int) mono.Mono[int] {
			return mono.Go(func(ctx context.Context) (int, error) { return call(ctx, v) })
		}, 8)
	},
}

var recoveries = map[string]func(ints) ints{
	"Retry":        func(f ints) ints { return f.Retry(1) },
	"RetryBackoff": func(f ints) ints { return f.RetryBackoff(resilience.NewBackoff(1, time.Second)) },
	"RetryWhen": func(f ints) ints {
		return f.RetryWhen(func(rounds flux.Flux[flux.Round]) flux.Flux[flux.Round] { return rounds.Take(2) })
	},
	"OnErrorReturn":   func(f ints) ints { return f.OnErrorReturn(-1) },
	"OnErrorResume":   func(f ints) ints { return f.OnErrorResume(func(error) ints { return flux.Just(-1) }) },
	"OnErrorComplete": func(f ints) ints { return f.OnErrorComplete() },
	"two recoveries":  func(f ints) ints { return f.Retry(1).OnErrorReturn(-1) },
	"a Mono's":        func(f ints) ints { return flux.From(f.Last().OnErrorReturn(-1)) },
}

func TestARecoveryThatWouldHideALossFails(t *testing.T) {
	for source, through := range onceOnly {
		for stage, readAhead := range readsAhead {
			for name, recovery := range recoveries {
				inBubble(t, source+"/"+stage+"/"+name, func(t *testing.T) {
					_, err := through(t, func(f ints) ints { return recovery(readAhead(f)) }).ToSlice(t.Context())
					assert.ErrorIs(t, err, millrace.ErrLost)
					assert.ErrorIs(t, err, errPlanted)
				})
			}
		}
	}
}

func TestARetryGoesOnIfADiscardHookTakesTheRest(t *testing.T) {
	for _, source := range []string{"channel", "unicast sink"} {
		for _, stage := range []string{"PublishOn", "MapAsync"} {
			inBubble(t, source+"/"+stage, func(t *testing.T) {
				discarded := make(chan int, 200)
				got, err := onceOnly[source](t, readsAhead[stage]).Retry(1).DoOnDiscard(func(v int) { discarded <- v }).ToSlice(t.Context())
				require.NoError(t, err)
				close(discarded)
				for v := range discarded {
					got = append(got, v)
				}
				assert.ElementsMatch(t, firstInts(100), got)
			})
		}
	}
}

func TestARetryThatLosesNoOtherElementGoesOn(t *testing.T) {
	inBubble(t, "nothing was read ahead", func(t *testing.T) {
		got, err := flux.FromChan(filledChan(5)).TryMap(failsOnceAt(3)).Retry(1).ToSlice(t.Context())
		require.NoError(t, err)
		assert.Equal(t, []int{0, 1, 2, 4}, got)
	})
	inBubble(t, "the element's own test has failed", func(t *testing.T) {
		test := failsOnceAt(3)
		got, err := flux.FromChan(filledChan(5)).FilterWhen(func(v int) mono.Mono[bool] {
			return mono.Just(v).TryMap(test).Map(func(int) bool { return true })
		}).Retry(1).ToSlice(t.Context())
		require.NoError(t, err)
		assert.Equal(t, []int{0, 1, 2, 4}, got)
	})
	inBubble(t, "the source replays", func(t *testing.T) {
		got, err := readsAhead["PublishOn"](flux.Range(0, 6)).Retry(1).ToSlice(t.Context())
		require.NoError(t, err)
		assert.Equal(t, []int{0, 1, 2, 0, 1, 2, 3, 4, 5}, got)
	})
}

func TestABreakLeavesTheRestInItsSource(t *testing.T) {
	for name, source := range map[string]func(*testing.T) ints{
		"channel": func(*testing.T) ints { return flux.FromChan(filledChan(100)) },
		"sink":    func(t *testing.T) ints { return filledSink(t, sinks.NewUnicast[int](), 100) },
	} {
		inBubble(t, name, func(t *testing.T) {
			numbers := source(t)
			for v, err := range numbers.Seq(t.Context()) {
				require.NoError(t, err)
				if synctest.Wait(); v == 2 {
					break
				}
			}
			rest, err := numbers.ToSlice(t.Context())
			require.NoError(t, err)
			assert.Equal(t, firstInts(100)[3:], rest)
		})
	}
}

func TestNothingIsDroppedForAConsumerThatKeepsUp(t *testing.T) {
	for name, unpaced := range map[string]func(ints) ints{
		"Drop":   func(f ints) ints { return f.OnBackpressureDrop() },
		"Latest": func(f ints) ints { return f.OnBackpressureLatest() },
		"Error":  func(f ints) ints { return f.OnBackpressureError() },
	} {
		inBubble(t, name, func(t *testing.T) {
			slowSource := flux.Range(0, 1000).DoOnNext(func(int) { time.Sleep(time.Millisecond) })
			got, err := unpaced(slowSource).PublishOn(schedulers.Single()).ToSlice(t.Context())
			require.NoError(t, err)
			assert.Len(t, got, 1000)
		})
	}
}

func TestADrainLosesNothingInSilence(t *testing.T) {
	for name, c := range map[string]struct {
		build func(source ints, stop context.Context) ints
		want  error
	}{
		"after the source": {func(source ints, stop context.Context) ints {
			return source.DrainOn(stop).PublishOn(schedulers.BoundedElastic())
		}, nil},
		"below a queue": {func(source ints, stop context.Context) ints {
			return source.PublishOn(schedulers.BoundedElastic()).DrainOn(stop)
		}, millrace.ErrLost},
	} {
		inBubble(t, name, func(t *testing.T) {
			stop, cancel := context.WithTimeout(t.Context(), 5500*time.Millisecond)
			defer cancel()
			ch, delivered := filledChan(1000), 0
			err := c.build(flux.FromChan(ch), stop).ForEach(t.Context(), func(int) error {
				delivered++
				time.Sleep(time.Second)
				return nil
			})
			require.ErrorIs(t, err, c.want)
			assert.Equal(t, c.want == nil, delivered+len(ch) == 1000)
		})
	}
}

func TestARetryHidesNoLossThatComesLateOrHasNoElement(t *testing.T) {
	stuckAt10 := func(ctx context.Context, v int) (int, error) {
		if v >= 10 && v < 18 {
			<-ctx.Done()
			time.Sleep(time.Minute)
		}
		return v, ctx.Err()
	}
	for name, build := range map[string]func(ints) ints{
		"calls under a Timeout": func(source ints) ints { return source.MapAsync(stuckAt10, 8).Timeout(time.Second).Retry(1) },
		"a queue under a Timeout": func(source ints) ints {
			return source.PublishOn(schedulers.BoundedElastic()).TryMap(stuckAt10).Timeout(time.Second).Retry(1)
		},
		"a hook of another type": func(source ints) ints {
			return source.MapAsync(failsOnceAt(10), 8).Retry(1).DoOnDiscard(func(time.Time) {})
		},
		"Sum": func(source ints) ints { return flux.From(flux.Sum(source.TryMap(failsOnceAt(10))).Retry(1)) },
		"Count": func(source ints) ints {
			return flux.From(source.TryMap(failsOnceAt(10)).Count().Retry(1).ThenReturn(0))
		},
	} {
		inBubble(t, name, func(t *testing.T) {
			_, err := build(flux.FromChan(filledChan(100))).ToSlice(t.Context())
			assert.ErrorIs(t, err, millrace.ErrLost)
			time.Sleep(time.Hour)
		})
	}
	inBubble(t, "an idle channel loses nothing", func(t *testing.T) {
		ch := make(chan int)
		time.AfterFunc(2500*time.Millisecond, func() { ch <- 1; close(ch) })
		got, err := flux.FromChan(ch).PublishOn(schedulers.Parallel()).MapAsync(stuckAt10, 8).Timeout(time.Second).Retry(5).ToSlice(t.Context())
		require.NoError(t, err)
		assert.Equal(t, []int{1}, got)
	})
}

func TestARetryOfTheWholeGroupingLosesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		flaky := failsOnceAt(10)
		got, err := flux.Range(0, 100).GroupBy(func(v int) int { return v % 4 }).
			FlatMap(func(g flux.Group[int, int]) ints { return g.MapAsync(flaky, 4) }, 4).
			CollectList().Retry(1).Block(t.Context())
		require.NoError(t, err)
		assert.Len(t, got, 100)
	})
}

func TestADiscardHookMakesUpOnlyForWhatItGets(t *testing.T) {
	retried := func(t *testing.T, inner func(int, func(context.Context, int) (int, error)) mono.Mono[int]) (seen int, err error) {
		var discarded atomic.Int64
		fails := failsOnceAt(3)
		call := func(ctx context.Context, v int) (int, error) {
			if v > 3 && v < 8 {
				<-ctx.Done()
				return 0, ctx.Err()
			}
			return fails(ctx, v)
		}
		got, err := flux.FromChan(filledChan(100)).FlatMap(func(v int) mono.Mono[int] { return inner(v, call) }, 5).
			Retry(1).DoOnDiscard(func(int) { discarded.Add(1) }).ToSlice(t.Context())
		return len(got) + int(discarded.Load()), err
	}
	inBubble(t, "elements in closures", func(t *testing.T) {
		_, err := retried(t, func(v int, call func(context.Context, int) (int, error)) mono.Mono[int] {
			return mono.Go(func(ctx context.Context) (int, error) { return call(ctx, v) })
		})
		assert.ErrorIs(t, err, millrace.ErrLost)
	})
	inBubble(t, "elements that the inner streams discard", func(t *testing.T) {
		seen, err := retried(t, func(v int, call func(context.Context, int) (int, error)) mono.Mono[int] {
			return mono.Just(v).TryMap(call).SubscribeOn(schedulers.Goroutines())
		})
		require.NoError(t, err)
		assert.Equal(t, 100, seen)
	})
	inBubble(t, "elements that have been counted", func(t *testing.T) {
		_, err := flux.FromChan(filledChan(100)).TryMap(failsOnceAt(3)).Count().Retry(1).DoOnDiscard(func(int) {}).Block(t.Context())
		assert.ErrorIs(t, err, millrace.ErrLost)
	})
}

func TestAHedgedMonoThatDropsAnElementOfAChannelFails(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slowAtFirst := func(ctx context.Context, v int) (int, error) {
			if v == 0 {
				<-ctx.Done()
			}
			return v, ctx.Err()
		}
		_, err := flux.FromChan(filledChan(5)).Next().TryMap(slowAtFirst).Hedge(resilience.NewHedge(1, time.Second)).Block(t.Context())
		assert.ErrorIs(t, err, millrace.ErrLost)
	})
}

func TestARoundThatIsFilteredOutEndsTheRetries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		attempts := 0
		_, err := flux.Error[int](errPlanted).DoFirst(func() { attempts++ }).RetryWhen(func(rounds flux.Flux[flux.Round]) flux.Flux[flux.Round] {
			return rounds.Filter(func(r flux.Round) bool { return r.Index < 2 }).DelayElements(time.Second)
		}).ToSlice(t.Context())
		assert.ErrorIs(t, err, errPlanted)
		assert.Equal(t, 3, attempts)
	})
}

func TestARetryOverGroupsGoesOnIfAHookGetsTheirElements(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var discarded atomic.Int64
		call := failsOnceAt(3)
		got, err := flux.FromChan(filledChan(100)).GroupBy(func(v int) int { return v % 4 }).
			FlatMap(func(g flux.Group[int, int]) ints { return g.MapAsync(call, 2) }, 4).
			Retry(1).DoOnDiscard(func(int) { discarded.Add(1) }).ToSlice(t.Context())
		require.NoError(t, err)
		assert.Equal(t, 100, len(got)+int(discarded.Load()))
	})
}

func TestARecoveryDoesNotHideTheElementThatConcatMapWasWorkingOn(t *testing.T) {
	slow := func(v int) mono.Mono[int] { return mono.Just(v).Then(mono.Never[int]()) }
	stuck := func(int) ints { return flux.Never[int]() }
	for name, work := range map[string]func(ints) ints{
		"Mono": func(f ints) ints { return f.ConcatMap(slow) },
		"Flux": func(f ints) ints { return f.ConcatMap(stuck) },
	} {
		inBubble(t, name, func(t *testing.T) {
			_, err := work(flux.FromChan(filledChan(3))).Timeout(time.Second).Retry(5).ToSlice(t.Context())
			assert.ErrorIs(t, err, millrace.ErrLost)
			assert.ErrorIs(t, err, millrace.ErrTimeout)
		})
	}
}
