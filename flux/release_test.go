package flux_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/schedulers"
)

type ints = flux.Flux[int]

// inBubble runs test as a subtest, on virtual time.
func inBubble(t *testing.T, name string, test func(*testing.T)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, test) })
}

func valueAfter(d time.Duration, v int) ints { return flux.From(mono.Delay(d).ThenReturn(v)) }

func plus(a, b int) int { return a + b }

// cutShort has the stages that cancel a stream which sends 1 and 2 after a second, and then nothing.
var cutShort = map[string]func(ints) ints{
	"Next":           func(f ints) ints { return flux.From(f.Next()) },
	"ElementAt":      func(f ints) ints { return flux.From(f.ElementAt(1)) },
	"Any":            func(f ints) ints { return flux.From(f.Any(func(int) bool { return true }).ThenReturn(1)) },
	"mono.From":      func(f ints) ints { return flux.From(mono.From(f)) },
	"Take":           func(f ints) ints { return f.Take(1) },
	"TakeWhile":      func(f ints) ints { return f.TakeWhile(func(v int) bool { return v < 2 }) },
	"TakeUntil":      func(f ints) ints { return f.TakeUntil(func(int) bool { return true }) },
	"TakeFor":        func(f ints) ints { return f.TakeFor(time.Minute) },
	"TakeUntilOther": func(f ints) ints { return f.TakeUntilOther(mono.Delay(time.Minute)) },
	"trigger":        func(f ints) ints { return flux.Never[int]().TakeUntilOther(f) },
	"left of a zip":  func(f ints) ints { return f.ZipWith(flux.Just(1), plus) },
	"right of a zip": func(f ints) ints { return flux.Just(1).ZipWith(f, plus) },
	"ZipWithIterable": func(f ints) ints {
		return f.ZipWithIterable(func(yield func(int) bool) { yield(1) }, plus)
	},
	"WithLatestFrom": func(f ints) ints { return valueAfter(time.Minute, 1).WithLatestFrom(f, plus) },
	"FlatMap.Take":   func(f ints) ints { return flux.Just(0).FlatMap(func(int) ints { return f }, 2).Take(1) },
	"ConcatMap.Take": func(f ints) ints { return flux.Just(0).ConcatMap(func(int) ints { return f }).Take(1) },
	"Next in FlatMap": func(f ints) ints {
		return flux.Just(0).FlatMap(func(int) mono.Mono[int] { return f.Next() }, 2)
	},
	"MapAsync.Take":  func(f ints) ints { return f.MapAsync(echo, 2).Take(1) },
	"Merge.Take":     func(f ints) ints { return f.MergeWith(flux.Never[int]()).Take(1) },
	"PublishOn.Take": func(f ints) ints { return f.PublishOn(schedulers.Parallel()).Take(1) },
	"Retry.Take":     func(f ints) ints { return f.Retry(1).Take(1) },
	"SwitchMap": func(f ints) ints {
		inners := []ints{f, flux.Just(1)}
		return flux.Just(0).ConcatWith(valueAfter(time.Minute, 1)).SwitchMap(func(i int) ints { return inners[i] })
	},
	"loser of FirstWithSignal": func(f ints) ints { return flux.FirstWithSignal(f, valueAfter(time.Millisecond, 1)) },
	"loser of FirstWithValue":  func(f ints) ints { return flux.FirstWithValue(f, valueAfter(time.Millisecond, 1)) },
	"winner of a race":         func(f ints) ints { return f.Or(flux.Never[int]()).Take(1) },
}

func TestAFailedReleaseIsReturnedWhateverCutsItsStreamShort(t *testing.T) {
	body := func(int) ints { return flux.Just(1, 2).DelaySubscription(time.Second).ConcatWith(flux.Never[int]()) }
	resources := map[string]ints{
		"Using": flux.Using(func(context.Context) (int, error) { return 0, nil }, body,
			func(context.Context, int) error { return errPlanted }),
		"UsingWhen": flux.UsingWhen(mono.Just(0), body,
			func(int, error) mono.Mono[int] { return mono.Delay(time.Hour).Then(mono.Error[int](errPlanted)) }),
	}
	for kind, resource := range resources {
		for name, cut := range cutShort {
			inBubble(t, kind+"/"+name, func(t *testing.T) {
				_, err := cut(resource).ToSlice(t.Context())
				assert.ErrorIs(t, err, errPlanted)
			})
		}
		inBubble(t, kind+"/BlockFirst", func(t *testing.T) {
			_, err := resource.BlockFirst(t.Context())
			assert.ErrorIs(t, err, errPlanted)
		})
		inBubble(t, kind+"/ForEach fails too", func(t *testing.T) {
			errConsumer := errors.New("consumer")
			err := resource.ForEach(t.Context(), func(int) error { return errConsumer })
			assert.ErrorIs(t, err, errConsumer)
			assert.ErrorIs(t, err, errPlanted)
		})
	}
}

func TestWhatFollowsAStreamThatWasCutShortFindsItsResourceFree(t *testing.T) {
	for _, name := range []string{"Next", "ElementAt", "Any", "mono.From", "Take", "TakeWhile", "TakeFor", "left of a zip", "FlatMap.Take", "PublishOn.Take"} {
		inBubble(t, name, func(t *testing.T) {
			free := make(chan int, 1)
			free <- 0
			query := cutShort[name](flux.UsingWhen(
				mono.FromFunc(func(context.Context) (int, error) {
					select {
					case connection := <-free:
						return connection, nil
					default:
						return 0, errors.New("the only connection is in use")
					}
				}),
				func(int) ints { return flux.Just(1, 2).ConcatWith(flux.Never[int]()) },
				func(connection int, _ error) mono.Mono[int64] {
					return mono.Delay(time.Second).DoOnNext(func(int64) { free <- connection })
				}))
			_, err := query.ConcatWith(query).ToSlice(t.Context())
			require.NoError(t, err)
			assert.Len(t, free, 1)
		})
	}
}

func TestAFailedReleaseDoesNotReplaceTheFirstError(t *testing.T) {
	errRollback := errors.New("rollback")
	leased := mono.UsingWhen(mono.Just(1),
		func(int) mono.Mono[int] { return mono.Never[int]() },
		func(int, error) mono.Mono[int] { return mono.Error[int](errRollback) })
	failing := mono.Delay(time.Second).Then(mono.Error[int](errPlanted))
	for name, both := range map[string]ints{
		"Zip2":    flux.From(mono.Zip2(leased, failing, plus)),
		"Merge":   flux.Merge[int](leased, failing),
		"FlatMap": flux.Just(leased, failing).FlatMap(func(m mono.Mono[int]) mono.Mono[int] { return m }, 2),
	} {
		inBubble(t, name, func(t *testing.T) {
			_, err := both.ToSlice(t.Context())
			assert.EqualError(t, err, errPlanted.Error()+"\nrollback")
		})
	}
}
