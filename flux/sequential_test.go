package flux_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/millrace-go/millrace"
	streamctx "github.com/millrace-go/millrace/context"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/schedulers"
	"github.com/millrace-go/millrace/streamtest"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBlockingForms(t *testing.T) {
	var produced atomic.Int64
	first, err := naturals(&produced).BlockFirst(t.Context())
	require.NoError(t, err)
	assert.Zero(t, first)
	assert.EqualValues(t, 1, produced.Load())

	_, err = flux.Empty[int]().BlockFirst(t.Context())
	assert.ErrorIs(t, err, millrace.ErrEmpty)
	_, err = flux.Empty[int]().BlockLast(t.Context())
	assert.ErrorIs(t, err, millrace.ErrEmpty)

	value, found, err := asyncInt(7).BlockOptional(t.Context())
	require.NoError(t, err)
	assert.True(t, found)
	assert.Equal(t, 7, value)
	_, _, err = mono.Empty[int]().Single().BlockOptional(t.Context())
	assert.ErrorIs(t, err, millrace.ErrEmpty, "a failure is not emptiness")
}

func TestSubscribeWithReturnsItsSubscriber(t *testing.T) {
	for _, subscriber := range []*manual[int]{
		flux.Range(1, 2).SubscribeWith(t.Context(), new(manual[int])),
		mono.Just(1).SubscribeWith(t.Context(), new(manual[int])),
	} {
		subscriber.Request(1)
		assert.Equal(t, []int{1}, subscriber.seen())
	}
}

func TestAFilterBelowDoesNotMakeAStreamLookEmpty(t *testing.T) {
	got, err := flux.Just(1).DefaultIfEmpty(2).Filter(func(v int) bool { return v == 2 }).ToSlice(t.Context())
	require.NoError(t, err)
	assert.Empty(t, got)
}

func TestLoopsKeepTheStackFlat(t *testing.T) {
	const rounds = 2000
	limited := func(r flux.Flux[flux.Round]) flux.Flux[flux.Round] { return r.Take(rounds - 1) }
	successor := func(v int) mono.Mono[int] { return mono.JustOrEmpty(v+1, v < rounds) }
	for name, f := range map[string]flux.Flux[int]{
		"Repeat":     flux.Just(1).Repeat(rounds - 1),
		"RepeatWhen": flux.Just(1).RepeatWhen(limited),
		"RetryWhen":  flux.Just(1).ConcatWith(flux.Error[int](errPlanted)).RetryWhen(limited).OnErrorComplete(errPlanted),
		"Expand":     flux.Just(1).Expand(successor),
		"ExpandDeep": flux.Just(1).ExpandDeep(successor),
		"FilterWhen": flux.Range(0, rounds).FilterWhen(func(int) mono.Mono[bool] { return mono.Just(true) }),
	} {
		frames, deepest := make([]uintptr, 200), 0
		count, err := f.DoOnNext(func(int) { deepest = max(deepest, runtime.Callers(0, frames)) }).Count().Block(t.Context())
		require.NoError(t, err, name)
		assert.EqualValues(t, rounds, count, name)
		assert.Less(t, deepest, len(frames), name)
	}
}

func TestEndlessEmptyLoopsStopWithTheContext(t *testing.T) {
	for name, loop := range map[string]func(flux.Flux[int]) flux.Flux[int]{
		"Repeat":     func(f flux.Flux[int]) flux.Flux[int] { return f.Repeat(math.MaxInt) },
		"RepeatWhen": func(f flux.Flux[int]) flux.Flux[int] { return f.RepeatWhen(flux.Self[flux.Flux[flux.Round]]) },
		"RetryWhen": func(f flux.Flux[int]) flux.Flux[int] {
			return f.ConcatWith(flux.Error[int](errPlanted)).RetryWhen(flux.Self[flux.Flux[flux.Round]])
		},
	} {
		ctx, cancel := context.WithCancel(streamctx.WithDroppedErrorHook(t.Context(), func(context.Context, error) {}))
		rounds := 0
		_, err := loop(flux.Empty[int]().DoFirst(func() {
			if rounds++; rounds == 10 {
				cancel()
			}
		})).ToSlice(ctx)
		assert.ErrorIs(t, err, context.Canceled, name)
		assert.Equal(t, 10, rounds, name)
	}
}

func TestRetryWhenWaitsForItsCompanion(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		var starts []time.Duration
		errGaveUp := errors.New("gave up")
		_, err := flux.Error[int](errPlanted).DoFirst(func() { starts = append(starts, time.Since(began)) }).
			RetryWhen(func(rounds flux.Flux[flux.Round]) flux.Flux[int] {
				return rounds.MapAsync(func(ctx context.Context, round flux.Round) (int, error) {
					if assert.Equal(t, errPlanted, round.Err); round.Index == 2 {
						return 0, errGaveUp
					}
					return afterASecond(ctx, 0)
				}, 1)
			}).ToSlice(t.Context())
		assert.ErrorIs(t, err, errGaveUp)
		assert.Equal(t, []time.Duration{0, time.Second, 2 * time.Second}, starts)
	})
}

func TestSwitchOnFirst(t *testing.T) {
	source := streamtest.NewProbe(flux.Range(1, 1000))
	got, err := flux.From(source).SwitchOnFirst(func(first flux.Signal[int], _ flux.Flux[int]) mono.Mono[int] {
		return mono.Just(-first.Value)
	}).ToSlice(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []int{-1}, got)
	assert.True(t, source.Cancelled())
	assert.EqualValues(t, 1, source.Requested())

	got, err = flux.Range(0, 1000).SwitchOnFirst(func(_ flux.Signal[int], all flux.Flux[int]) flux.Flux[int] {
		return all.PublishOn(schedulers.Parallel())
	}).ToSlice(t.Context())
	require.NoError(t, err)
	assert.Equal(t, firstInts(1000), got)

	_, err = flux.Range(1, 3).SwitchOnFirst(func(_ flux.Signal[int], all flux.Flux[int]) flux.Flux[int] { return all.Repeat(1) }).ToSlice(t.Context())
	assert.ErrorContains(t, err, "only one subscriber")
}

func TestPeeksDoNotSeeAPanicFromBelow(t *testing.T) {
	cancelled := 0
	_, err := flux.Range(0, 3).
		DoOnError(func(err error) { t.Errorf("DoOnError saw %v", err) }).
		DoOnCancel(func() { cancelled++ }).
		OnErrorComplete().
		DoOnError(func(err error) { t.Errorf("DoOnError saw %v", err) }).
		Map(func(int) int { panic(errPlanted) }).ToSlice(t.Context())
	assert.ErrorIs(t, err, errPlanted)
	assert.Equal(t, 1, cancelled)
}

func TestDoFinallyGetsTheContextsCause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeoutCause(t.Context(), time.Second, errPlanted)
		defer cancel()
		var outcomes []error
		_, err := flux.Never[int]().DoFinally(func(outcome error) { outcomes = append(outcomes, outcome) }).ToSlice(ctx)
		assert.ErrorIs(t, err, errPlanted)
		assert.Equal(t, []error{errPlanted}, outcomes)
	})
}

func TestDoOnRequestSeesTheDemandThatReplacesDroppedElements(t *testing.T) {
	var requested int64
	got, err := flux.Range(0, 9).DoOnRequest(func(n int64) { requested += n }).Skip(3).Take(2).ToSlice(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []int{3, 4}, got)
	assert.EqualValues(t, 5, requested)
}

func TestLogKeepsAnElementOnOneLine(t *testing.T) {
	var out bytes.Buffer
	_, err := flux.Just("a\nlevel=ERROR").Log(slog.New(slog.NewTextHandler(&out, nil)), slog.LevelInfo).ToSlice(t.Context())
	require.NoError(t, err)
	assert.Contains(t, out.String(), `value="a\nlevel=ERROR"`)
}

func TestCancelOnStillCancelsWhenTheSchedulerRefuses(t *testing.T) {
	closed := schedulers.NewSingle("closed")
	closed.Close()
	var dropped error
	ctx := streamctx.WithDroppedErrorHook(t.Context(), func(_ context.Context, err error) { dropped = err })
	got, err := naturals(new(atomic.Int64)).CancelOn(closed).Take(2).ToSlice(ctx)
	require.NoError(t, err)
	assert.Equal(t, []int{0, 1}, got)
	assert.ErrorIs(t, dropped, schedulers.ErrRejected)
}

func TestConcatMapDelaysEveryError(t *testing.T) {
	errOuter := errors.New("outer")
	got, err := flux.Range(0, 3).ConcatWith(flux.Error[int](errOuter)).ConcatMap(func(v int) flux.Flux[int] {
		return flux.Just(v).ConcatWith(flux.Error[int](fmt.Errorf("inner %d", v)))
	}, flux.DelayErrors()).ToSlice(t.Context())
	assert.Equal(t, []int{0, 1, 2}, got)
	require.ErrorIs(t, err, errOuter)
	assert.ElementsMatch(t, []string{"inner 0", "inner 1", "inner 2", "outer"}, strings.Split(err.Error(), "\n"))
}

func TestOperateRunsItsTimerAndCompletesEarly(t *testing.T) {
	source := streamtest.NewProbe(flux.Just(1).ConcatWith(flux.Never[int]()))
	echoLater := flux.From(source).Operate("echoLater", func(out *flux.Emitter[int]) flux.Handlers[int] {
		return flux.Handlers[int]{
			OnNext:  func(v int) error { out.Emit(v); out.StartTimer(time.Second); return nil },
			OnTimer: func() error { out.Emit(2, 3); out.Complete(); return nil },
		}
	})
	streamtest.Create(echoLater, streamtest.InitialRequest(2)).
		ExpectNext(1).ExpectSilence(time.Second - 1).ExpectNext(2).ExpectSilence(time.Hour).
		Then(func() { assert.True(t, source.Cancelled()) }).
		ThenRequest(1).ExpectNext(3).ExpectComplete().Verify(t)
}

func TestMonoCreateTakesOnlyTheFirstResult(t *testing.T) {
	var discarded []int
	var dropped error
	ctx := streamctx.WithDroppedErrorHook(t.Context(), func(_ context.Context, err error) { dropped = err })
	got, err := mono.Create(func(_ context.Context, done func(int, error)) {
		done(1, nil)
		done(2, nil)
		done(0, errPlanted)
	}).DoOnDiscard(func(v int) { discarded = append(discarded, v) }).Block(ctx)
	require.NoError(t, err)
	assert.Equal(t, 1, got)
	assert.Equal(t, []int{2}, discarded)
	assert.Equal(t, errPlanted, dropped)
}

func TestSequentialOperatorsNameABadArgument(t *testing.T) {
	f := flux.Range(0, 3)
	twice := func(v int, emit func(int)) (bool, error) { emit(v); emit(v); return true, nil }
	for want, bad := range map[string]millrace.Publisher[int]{
		"Skip: n is -1":                       f.Skip(-1),
		"SkipLast: n is -1":                   f.SkipLast(-1),
		"TakeLast: n is -1":                   f.TakeLast(-1),
		"ElementAt: index is -1":              f.ElementAt(-1),
		"Repeat: repeats is -1":               f.Repeat(-1),
		"TakeWhile: keep is nil":              f.TakeWhile(nil),
		"Distinct: key is nil":                f.Distinct[int](nil),
		"ScanWith: seed is nil":               f.ScanWith(nil, func(a, _ int) int { return a }),
		"Sort: compare is nil":                f.Sort(nil),
		"DoFinally: fn is nil":                f.DoFinally(nil),
		"Log: logger is nil":                  f.Log(nil, slog.LevelInfo),
		"RetryWhen: companion is nil":         f.RetryWhen[int, flux.Flux[int]](nil),
		"SwitchOnFirst: fn is nil":            f.SwitchOnFirst[int, flux.Flux[int]](nil),
		"OnErrorMap: the result of fn is nil": flux.Error[int](errPlanted).OnErrorMap(func(error) error { return nil }),
		`Dematerialize: Kind is ""`:           flux.Dematerialize(flux.Just(flux.Signal[int]{})),
		"mine: OnNext is nil":                 f.Operate("mine", func(*flux.Emitter[int]) flux.Handlers[int] { return flux.Handlers[int]{} }),
	} {
		_, err := flux.From(bad).ToSlice(t.Context())
		assert.ErrorIs(t, err, millrace.ErrInvalidArgument, want)
		assert.ErrorContains(t, err, want)
	}
	_, err := f.Handle(twice).ToSlice(t.Context())
	assert.ErrorIs(t, err, millrace.ErrOverflow)
}
