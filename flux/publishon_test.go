package flux_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/internal/signaltest"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/schedulers"
)

func TestEverySignalBelowPublishOnIsOnItsScheduler(t *testing.T) {
	expiring := func(t *testing.T) context.Context {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		t.Cleanup(cancel)
		return ctx
	}
	late := valueAfter(time.Second, 7)
	for name, below := range map[string]func(*testing.T, ints) ints{
		"a drain's flush": func(t *testing.T, f ints) ints { return f.DrainOn(expiring(t)).Buffer(9).FlatMapIterable(flux.Self) },
		"a written deadline": func(_ *testing.T, f ints) ints {
			var cancel context.CancelFunc
			return f.ContextWrite(func(ctx context.Context) context.Context {
				ctx, cancel = context.WithTimeout(ctx, time.Minute)
				return ctx
			}).DoFinally(func(error) { cancel() }).OnErrorReturn(0)
		},
		"MergeWith":      func(_ *testing.T, f ints) ints { return f.MergeWith(late).Take(3) },
		"ZipWith":        func(_ *testing.T, f ints) ints { return f.ZipWith(late, plus) },
		"ConcatWith":     func(_ *testing.T, f ints) ints { return f.Take(1).ConcatWith(late) },
		"TakeFor":        func(_ *testing.T, f ints) ints { return f.TakeFor(time.Second) },
		"TakeUntilOther": func(_ *testing.T, f ints) ints { return f.TakeUntilOther(late) },
		"Debounce":       func(_ *testing.T, f ints) ints { return f.Debounce(time.Second).Take(1) },
		"DelayElements":  func(_ *testing.T, f ints) ints { return f.DelayElements(time.Second).Take(2) },
		"BufferTimeout": func(_ *testing.T, f ints) ints {
			return f.BufferTimeout(9, time.Second).Take(1).FlatMapIterable(flux.Self)
		},
		"MapAsync":  func(_ *testing.T, f ints) ints { return f.MapAsync(echo, 2).Take(2) },
		"FlatMap":   func(_ *testing.T, f ints) ints { return f.FlatMap(func(int) ints { return late }, 2).Take(2) },
		"ConcatMap": func(_ *testing.T, f ints) ints { return f.ConcatMap(func(int) ints { return late }).Take(2) },
		"SwitchMap": func(_ *testing.T, f ints) ints { return f.SwitchMap(func(int) ints { return late }).Take(1) },
		"a slow release": func(_ *testing.T, f ints) ints {
			return flux.UsingWhen(mono.Just(0), func(int) ints { return late }, func(int, error) ints { return late }).
				As(func(resource ints) ints { return f.Take(1).ConcatWith(resource) })
		},
	} {
		inBubble(t, name, func(t *testing.T) {
			ui := newPlace(t, "ui", 1)
			signals := 0
			_, err := below(t, flux.Just(1, 2).ConcatWith(flux.Never[int]()).PublishOn(ui)).DoOnEach(func(signal flux.Signal[int]) {
				_, on := ui.inTasks.Load(goroutineID())
				assert.True(t, on, "%v", signal)
				ui.visits.Add(1)
				signals++
			}).ToSlice(t.Context())
			assert.NoError(t, err)
			assert.Greater(t, signals, 1)
		})
	}
}

func TestUnboundedDemandReachesAnInnerListThatWasBegunOnAScheduler(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var r signaltest.Recorder[int]
		flux.Just(0, 3).PublishOn(schedulers.Parallel()).ConcatMap(func(v int) ints { return flux.Range(v, 3) }).
			DoOnNext(func(int) { r.Request(millrace.Unbounded) }).Subscribe(t.Context(), &r)
		r.Request(1)
		synctest.Wait()
		assert.EqualValues(t, 6, r.Get().Elements)
	})
}
