package flux_test

import (
	"context"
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

// A router that waits for its scheduler hears of a Cancel and of its source's end at once.
func TestACallWaitsForTheDiscardsOfARouter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var sent, settled atomic.Int32
		pool := schedulers.NewSingle("router")
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Millisecond, func() {
			assert.NoError(t, pool.Schedule(func() {
				cancel()
				time.Sleep(time.Millisecond)
			}))
		})
		err := flux.Range(0, 1000).DoOnNext(func(int) { sent.Add(1) }).PublishOn(pool).
			GroupBy(modulo(3)).
			FlatMap(func(g intGroup) intFlux { return g.Timeout(time.Hour) }, 1).
			DoOnDiscard(func(int) {
				time.Sleep(time.Nanosecond)
				settled.Add(1)
			}).
			ForEach(ctx, func(int) error { settled.Add(1); return nil })
		require.ErrorIs(t, err, context.Canceled)
		assert.Equal(t, sent.Load(), settled.Load())
	})
}

func TestAWindowSentAfterTheConsumerIsDoneIsDiscarded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var sent, discarded atomic.Int32
		source := flux.Range(0, 20).DoOnNext(func(int) { sent.Add(1) }).DelayElements(time.Second)
		// While the Cancel is on its way, windows gather in a queue.
		_, err := source.Window(1).LimitRate(16).ConcatMap(func(w intFlux) intFlux { return w.DelayElements(time.Hour) }).
			DoOnCancel(func() { time.Sleep(5 * time.Second) }).CancelOn(schedulers.BoundedElastic()).
			TakeUntilOther(mono.Delay(1500 * time.Millisecond)).
			DoOnDiscard(func(int) { discarded.Add(1) }).ToSlice(t.Context())
		require.NoError(t, err)
		assert.Equal(t, sent.Load(), discarded.Load())
	})
}

func TestAStreamThatFlatMapNeverTookUpDoesNotKeepItsSource(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var cancelledAt atomic.Int64
		start := time.Now()
		source := flux.Interval(time.Hour).DoOnCancel(func() { cancelledAt.Store(int64(time.Since(start))) })
		_, err := source.Parallel(2).Groups().FlatMap(func(flux.Group[int, int64]) intFlux { return flux.Error[int](errPlanted) }, 2).
			OnErrorResume(func(error) mono.Mono[int] { return mono.Just(0).DelayElement(time.Hour) }).ToSlice(t.Context())
		require.NoError(t, err)
		assert.Zero(t, time.Duration(cancelledAt.Load()))
	})
}

func TestAWindowThatPassesThroughAFlatteningStageCanBeReadLater(t *testing.T) {
	type windows = flux.Flux[flux.Flux[int64]]
	pass, first := mono.Just[flux.Flux[int64]], flux.Interval(time.Second).Window(3).Take(1)
	for name, passed := range map[string]windows{
		"FlatMap":   first.FlatMap(pass, 2),
		"ConcatMap": first.ConcatMap(pass),
		"SwitchMap": first.SwitchMap(pass),
		"an inner":  flux.Just(0).ConcatMap(func(int) windows { return first }),
	} {
		synctest.Test(t, func(t *testing.T) {
			got, err := passed.DelayElements(time.Millisecond).ConcatMap(func(w flux.Flux[int64]) flux.Flux[int64] { return w }).ToSlice(t.Context())
			require.NoError(t, err, name)
			assert.Equal(t, []int64{0, 1, 2}, got, name)
		})
	}
}
