package connect_test

import (
	"context"
	"io"
	"runtime"
	"slices"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/connect"
	streamctx "github.com/millrace-go/millrace/context"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/schedulers"
	"github.com/millrace-go/millrace/sinks"
)

func oneThenDown() flux.Flux[int] { return flux.Concat(flux.Just(1), flux.Error[int](errDown)) }

func TestToChanFollowsTheReceiver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		made := 0
		elements, stop := connect.ToChan(strict(t), flux.Range(0, 1000).DoOnNext(func(int) { made++ }))
		assert.Equal(t, 0, <-elements)
		synctest.Wait()
		assert.ErrorIs(t, stop(), context.Canceled)
		assert.Equal(t, 2, made)
	})
}

func TestToChanKeepsTheFailure(t *testing.T) {
	outcome := func(src flux.Flux[int]) error {
		elements, stop := connect.ToChan(strict(t), src)
		for element := range elements {
			assert.Equal(t, 1, element)
		}
		return stop()
	}
	assert.ErrorIs(t, outcome(oneThenDown()), errDown)

	quiet := streamctx.WithDroppedErrorHook(t.Context(), func(context.Context, error) {})
	elements, stop := connect.ToChan(quiet, flux.Range(0, 2).DoOnNext(func(int) { runtime.Goexit() }))
	<-elements
	var panicked *millrace.PanicError
	assert.ErrorAs(t, stop(), &panicked)
}

func TestToSeqKeepsTheFailureOfItsLastUse(t *testing.T) {
	seq, err := connect.ToSeq(strict(t), flux.Range(1, 2).TryMap(func(_ context.Context, n int) (int, error) {
		if n == 2 {
			return 0, errDown
		}
		return n, nil
	}))
	assert.Equal(t, []int{1}, slices.Collect(seq))
	assert.ErrorIs(t, err(), errDown)
	for range seq {
		break
	}
	assert.NoError(t, err())
}

func TestToRxGoEndsWithTheFailure(t *testing.T) {
	got, err := flux.FromChan(connect.ToRxGo[rxItem](strict(t), oneThenDown())).ToSlice(t.Context())
	assert.NoError(t, err)
	assert.Equal(t, []rxItem{{V: 1}, {E: errDown}}, got)
}

func TestToRxGoNeedsNoObserverToStop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(strict(t))
		made := 0
		items := connect.ToRxGo[rxItem](ctx, flux.Range(0, 1000).DoOnNext(func(int) { made++ }))
		synctest.Wait()
		cancel()
		synctest.Wait()
		assert.Equal(t, 2, made)
		assert.ErrorIs(t, (<-items).E, context.Canceled)
		_, open := <-items
		assert.False(t, open)
	})
}

type panickingWriter struct{}

func (panickingWriter) Write([]byte) (int, error) { panic("in Write") }

func TestASinkEndsAlikeWhereverItsSourceRuns(t *testing.T) {
	inPlace := flux.Just("a", "b")
	for _, src := range []flux.Flux[string]{inPlace, inPlace.PublishOn(schedulers.Parallel()), inPlace.PublishOn(schedulers.Goroutines())} {
		assert.PanicsWithValue(t, "in Write", func() { _ = connect.WriteLines(t.Context(), panickingWriter{}, src) })

		var panicked *millrace.PanicError
		assert.ErrorAs(t, connect.WriteLines(t.Context(), io.Discard, src.Map(func(string) string { panic("in Map") })), &panicked)

		_, closed := io.Pipe()
		closed.Close()
		assert.ErrorIs(t, connect.WriteLines(t.Context(), closed, src), io.ErrClosedPipe)

		var caller sync.WaitGroup
		caller.Go(func() {
			quiet := streamctx.WithDroppedErrorHook(t.Context(), func(context.Context, error) {})
			_ = connect.WriteLines(quiet, writerFunc(func([]byte) (int, error) { runtime.Goexit(); return 0, nil }), src)
			t.Error("a Goexit in Write did not end its caller")
		})
		caller.Wait()
	}
}

func TestToChanDiscardsTheElementThatWasWaiting(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var discarded []int
		elements, stop := connect.ToChan(t.Context(), flux.Range(0, 5).DoOnDiscard(func(v int) { discarded = append(discarded, v) }).Name("numbers"))
		assert.Equal(t, 0, <-elements)
		synctest.Wait()
		assert.ErrorIs(t, stop(), context.Canceled)
		assert.Equal(t, []int{1}, discarded)
	})
}

func TestAWriterDiscardsTheElementThatItCouldNotWrite(t *testing.T) {
	reasons := map[string]millrace.DiscardReason{}
	src := flux.Just("a", "b\nc", "d").DoOnDiscardReason(func(text string, reason millrace.DiscardReason) { reasons[text] = reason })
	var bad *connect.LineError
	assert.ErrorAs(t, connect.WriteLines(t.Context(), io.Discard, src), &bad)
	assert.Equal(t, map[string]millrace.DiscardReason{"b\nc": millrace.DiscardFailed}, reasons)
}

func TestToChanTakesNoMoreOfAChannelThanItsStagesHold(t *testing.T) {
	echo := func(_ context.Context, v int) (int, error) { return v, nil }
	for name, chain := range map[string]struct {
		apply func(flux.Flux[int]) flux.Flux[int]
		holds int
	}{
		"alone":           {flux.Flux[int].Hide[struct{}], 1},
		"FlatMapIterable": {func(f flux.Flux[int]) flux.Flux[int] { return f.FlatMapIterable(func(v int) []int { return []int{v} }) }, 1},
		"MapAsync":        {func(f flux.Flux[int]) flux.Flux[int] { return f.MapAsync(echo, 4) }, 4},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				jobs := make(chan int, 1000)
				for i := range cap(jobs) {
					jobs <- i
				}
				elements, stop := connect.ToChan(t.Context(), chain.apply(flux.FromChan(jobs)))
				assert.Equal(t, 0, <-elements)
				synctest.Wait()
				assert.ErrorIs(t, stop(), context.Canceled)
				assert.LessOrEqual(t, cap(jobs)-len(jobs), 1+chain.holds)
			})
		})
	}
}

func TestToChanHoldsUpNoProducerOfASink(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sink := sinks.NewUnicast[int]()
		elements, stop := connect.ToChan(t.Context(), sink.Flux().Hide())
		synctest.Wait()
		assert.NoError(t, sink.Emit(t.Context(), 1))
		assert.Equal(t, 1, <-elements)
		assert.ErrorIs(t, stop(), context.Canceled)
	})
}
