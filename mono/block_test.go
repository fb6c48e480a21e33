package mono_test

import (
	"context"
	"errors"
	"runtime"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace"
	streamctx "github.com/millrace-go/millrace/context"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/schedulers"
)

// eachWay runs test on a call that Block makes directly, and on one that it has to subscribe to.
func eachWay(t *testing.T, test func(t *testing.T, on *schedulers.Pool, block func(context.Context, mono.Mono[int]) (int, error))) {
	t.Helper()
	ways := map[string]func(context.Context, mono.Mono[int]) (int, error){
		"directly":   func(ctx context.Context, m mono.Mono[int]) (int, error) { return m.Block(ctx) },
		"subscribed": func(ctx context.Context, m mono.Mono[int]) (int, error) { return m.Hide().Block(ctx) },
	}
	for name, block := range ways {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				on := schedulers.NewParallel("one", 1)
				defer on.Close()
				test(t, on, block)
				synctest.Wait()
				assert.Zero(t, on.Stats().Running+on.Stats().Queued)
			})
		})
	}
}

func TestBlockRunsACallOnItsScheduler(t *testing.T) {
	eachWay(t, func(t *testing.T, on *schedulers.Pool, block func(context.Context, mono.Mono[int]) (int, error)) {
		key := streamctx.NewKey[int]("n")
		load := mono.FromFunc(func(ctx context.Context) (int, error) {
			n, _ := key.From(ctx)
			return n, nil
		})
		running := func(v int) int { return 10*v + on.Stats().Running }
		for want, chain := range map[int]mono.Mono[int]{
			111: mono.Just(1).PublishOn(on).Map(running).Map(running),
			201: mono.Just(2).Map(running).PublishOn(on).Map(running),
			311: mono.Just(3).Map(running).SubscribeOn(on).Map(running),
			71:  load.PublishOn(on).Map(running),
			701: load.Map(running).PublishOn(on).Map(running),
			711: load.SubscribeOn(on).Map(running).Map(running),
			70:  load.Map(running),
		} {
			got, err := block(key.With(t.Context(), 7), chain)
			require.NoError(t, err)
			assert.Equal(t, want, got)
			synctest.Wait()
		}
	})
}

func TestBlockEndsWithTheContextAndWaitsForItsCall(t *testing.T) {
	eachWay(t, func(t *testing.T, on *schedulers.Pool, block func(context.Context, mono.Mono[int]) (int, error)) {
		for _, scheduler := range []schedulers.Scheduler{on, schedulers.Immediate()} {
			cause, returned := errors.New("enough"), false
			ctx, cancel := context.WithCancelCause(t.Context())
			got, err := block(ctx, mono.FromFunc(func(ctx context.Context) (int, error) {
				go cancel(cause)
				<-ctx.Done()
				returned = true
				return 1, nil
			}).SubscribeOn(scheduler).Map(func(int) int { panic("a Map ran after the end") }))
			require.Equal(t, cause, err)
			assert.Zero(t, got)
			assert.True(t, returned)
		}
	})
}

func TestBlockLeavesTheQueueWhenTheContextEnds(t *testing.T) {
	eachWay(t, func(t *testing.T, on *schedulers.Pool, block func(context.Context, mono.Mono[int]) (int, error)) {
		busy := make(chan struct{})
		defer close(busy)
		require.NoError(t, on.Schedule(func() { <-busy }))
		ctx, cancel := context.WithTimeout(t.Context(), 1)
		defer cancel()
		_, err := block(ctx, mono.Just(1).PublishOn(on))
		require.ErrorIs(t, err, context.DeadlineExceeded)
		assert.Zero(t, on.Stats().Queued)
	})
}

func TestBlockReportsACallThatDoesNotReturn(t *testing.T) {
	eachWay(t, func(t *testing.T, on *schedulers.Pool, block func(context.Context, mono.Mono[int]) (int, error)) {
		for _, leave := range []func(){func() { panic("planted") }, runtime.Goexit} {
			_, err := block(t.Context(), mono.Just(1).PublishOn(on).Map(func(int) int { leave(); return 0 }))
			var panicked *millrace.PanicError
			require.ErrorAs(t, err, &panicked)
			synctest.Wait()
		}
	})
}

func TestBlockIsRejected(t *testing.T) {
	eachWay(t, func(t *testing.T, on *schedulers.Pool, block func(context.Context, mono.Mono[int]) (int, error)) {
		_, err := block(t.Context(), mono.FromFunc(mono.Just(1).Block).SubscribeOn(on))
		require.ErrorIs(t, err, schedulers.ErrRejected, "on a scheduler that must not block")

		on.Close()
		_, err = block(t.Context(), mono.Just(1).PublishOn(on))
		require.ErrorIs(t, err, schedulers.ErrRejected, "by a closed scheduler")
	})
}

func TestBlockNamesANilContext(t *testing.T) {
	var none context.Context
	_, err := mono.Just(1).Block(none)
	require.ErrorIs(t, err, millrace.ErrInvalidArgument)
	assert.ErrorContains(t, err, "Block: ctx is nil")
}

func TestTheContextOfACallStaysItsOwn(t *testing.T) {
	key := streamctx.NewKey[int]("n")
	own := mono.FromFunc(func(ctx context.Context) (context.Context, error) { return ctx, nil }).SubscribeOn(schedulers.BoundedElastic())
	var kept []context.Context
	for n := range 100 {
		ctx, err := own.Block(key.With(t.Context(), n))
		require.NoError(t, err)
		kept = append(kept, ctx)
	}
	for n, ctx := range kept {
		got, _ := key.From(ctx)
		assert.Equal(t, n, got)
	}
}
