package mono_test

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	streamctx "github.com/millrace-go/millrace/context"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/schedulers"
	"github.com/millrace-go/millrace/streamtest"
)

func TestAndDiscardsOnlyTheElementsOfItsSources(t *testing.T) {
	refused := errors.New("refused")
	for name, last := range map[string]error{"completes": nil, "fails": refused} {
		t.Run(name, func(t *testing.T) {
			var discarded []any
			tail := flux.Just("b", "c")
			if last != nil {
				tail = tail.ConcatWith(flux.Error[string](last))
			}
			_, err := mono.Just("a").And(tail).DoOnDiscard(func(v any) { discarded = append(discarded, v) }).Block(t.Context())
			require.ErrorIs(t, err, last)
			assert.Equal(t, []any{"a", "b", "c"}, discarded)
		})
	}
}

func TestWhenHearsASourceBehindOneThatBlocks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		refused := errors.New("refused")
		blocks := flux.Create(func(ctx context.Context, _ func(int) bool) error {
			<-ctx.Done()
			return nil
		})
		_, err := mono.When[int](blocks, mono.Error[int](refused)).Block(t.Context())
		assert.ErrorIs(t, err, refused)
	})
}

func TestRunsOfAStoredZipWhenKeepTheirOwnValues(t *testing.T) {
	type idKey struct{}
	synctest.Test(t, func(t *testing.T) {
		id := mono.FromFunc(func(ctx context.Context) (int, error) {
			id, _ := ctx.Value(idKey{}).(int)
			return id, nil
		})
		stored := id.ZipWhen(func(id int) number { return mono.Just(100 * id).DelayElement(time.Second) }, add)
		var runs sync.WaitGroup
		for i := range 8 {
			runs.Go(func() {
				got, err := stored.Block(context.WithValue(t.Context(), idKey{}, i))
				assert.NoError(t, err)
				assert.Equal(t, 101*i, got)
			})
		}
		runs.Wait()
	})
}

// droppedErrors returns a context whose dropped errors are joined in the result of all.
func droppedErrors(ctx context.Context) (_ context.Context, all func() error) {
	var mu sync.Mutex
	var dropped error
	ctx = streamctx.WithDroppedErrorHook(ctx, func(_ context.Context, err error) {
		mu.Lock()
		defer mu.Unlock()
		dropped = errors.Join(dropped, err)
	})
	return ctx, func() error {
		synctest.Wait()
		mu.Lock()
		defer mu.Unlock()
		return dropped
	}
}

func withFailingRelease(body number, failure error) number {
	acquire := func(context.Context) (int, error) { return 0, nil }
	return mono.Using(acquire, func(int) number { return body }, func(context.Context, int) error { return failure })
}

func TestAJoinThatIsCutShortLosesNoDelayedError(t *testing.T) {
	joins := map[string]func(a, b number) mono.Mono[bool]{
		"WhenDelayError": func(a, b number) mono.Mono[bool] { return mono.WhenDelayError[int](a, b).HasElement() },
		"And":            func(a, b number) mono.Mono[bool] { return a.And(b, mono.DelayErrors()).HasElement() },
		"ZipDelayError":  func(a, b number) mono.Mono[bool] { return mono.ZipDelayError(a, b).HasElement() },
		"ZipWith":        func(a, b number) mono.Mono[bool] { return a.ZipWith(b, add, mono.DelayErrors()).HasElement() },
	}
	unreleased := errors.New("the release failed")
	for name, join := range joins {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, dropped := droppedErrors(t.Context())
				ctx, cancel := context.WithTimeout(ctx, time.Second)
				defer cancel()
				_, err := join(mono.Error[int](errCall), withFailingRelease(mono.Never[int](), unreleased)).Block(ctx)
				require.ErrorIs(t, err, context.DeadlineExceeded)
				require.ErrorIs(t, err, unreleased)
				require.ErrorIs(t, dropped(), errCall)
				assert.NotErrorIs(t, dropped(), unreleased)
			})
		})
	}
}

func TestTheStreamsThatAFailedReleaseCancelsDoNotReportItAgain(t *testing.T) {
	for range 50 {
		synctest.Test(t, func(t *testing.T) {
			ctx, dropped := droppedErrors(t.Context())
			one := schedulers.NewBoundedElastic("one", 1, 10)
			defer one.Close()
			using := withFailingRelease(mono.Just(1).DelayElement(time.Second), errCall)
			_, err := mono.When[int](using, flux.FromChan(make(chan int))).SubscribeOn(one).Block(ctx)
			require.EqualError(t, err, errCall.Error())
			_, err = flux.Merge[int](using, flux.FromChan(make(chan int))).SubscribeOn(one).ToSlice(ctx)
			require.EqualError(t, err, errCall.Error())
			assert.NoError(t, dropped())
		})
	}
}

func TestWhenRunsItsSourcesBeforeItsValueIsWanted(t *testing.T) {
	ran := false
	notify := mono.FromSupplier(func() int { ran = true; return 1 })
	streamtest.Create(mono.When[int](notify), streamtest.InitialRequest(0)).
		ExpectSilence(time.Second).Then(func() { assert.True(t, ran) }).
		ThenRequest(1).ExpectNext(struct{}{}).ExpectComplete().Verify(t)
}

func TestExplainWarnsOfAWhenWhoseCallsCannotOverlap(t *testing.T) {
	load := func(context.Context) (int, error) { return 1, nil }
	assert.Contains(t, mono.FromFunc(load).And(mono.Go(load)).Explain().String(), "one after another")
	assert.NotContains(t, mono.When[int](mono.Go(load), mono.Go(load)).Explain().String(), "one after another")
}
