package sinks_test

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/sinks"
)

func underFrames(frames int, fn func()) {
	if frames == 0 {
		fn()
		return
	}
	underFrames(frames-1, fn)
}

// If this fails after an upgrade of Go, see how a stack trace now shows the arguments of a frame.
func TestASubscriberThatFillsItsOwnSinkIsRefusedAtOnce(t *testing.T) {
	for _, test := range []struct {
		backlog      bool // the first element waits for the subscriber
		below, above int  // frames under the producer, and between the subscriber and its Emit
	}{{}, {backlog: true}, {above: 200}, {below: 200}, {backlog: true, above: 200}} {
		synctest.Test(t, func(t *testing.T) {
			sink := sinks.NewUnicast[int](sinks.Buffer(4))
			start := func() { underFrames(test.below, func() { require.NoError(t, sink.TryEmit(0)) }) }
			if test.backlog {
				start()
			}
			var got []int
			var refusal error
			handle := sink.Flux().SubscribeFunc(t.Context(), func(n int) {
				got = append(got, n)
				for next := 1; refusal == nil; next++ {
					underFrames(test.above, func() { refusal = sink.Emit(t.Context(), next) })
				}
			}, nil, nil)
			if !test.backlog {
				start()
			}
			synctest.Wait()
			require.NoError(t, errors.Join(sink.Emit(t.Context(), 9), sink.Complete(), handle.Wait()))
			assert.ErrorIs(t, refusal, sinks.ErrDeadlock)
			assert.ErrorIs(t, refusal, millrace.ErrOverflow)
			assert.Equal(t, []int{0, 1, 2, 3, 9}, got)
		})
	}
}

func TestACycleOfSinksOnOneGoroutineIsRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		first, second := sinks.NewUnicast[int](sinks.Buffer(1)), sinks.NewUnicast[int]()
		var refusal error
		defer first.Flux().SubscribeFunc(t.Context(), func(n int) { assert.NoError(t, second.Emit(t.Context(), n)) }, nil, nil).Cancel()
		defer second.Flux().SubscribeFunc(t.Context(), func(n int) { refusal = first.Emit(t.Context(), n) }, nil, nil).Cancel()
		require.NoError(t, first.Emit(t.Context(), 1))
		assert.ErrorIs(t, refusal, sinks.ErrDeadlock)
	})
}

func TestASubscriberWaitsForRoomInAnotherSink(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		first, second := sinks.NewUnicast[int](), sinks.NewUnicast[int](sinks.Buffer(1))
		var got []int
		slow := second.Flux().SubscribeFunc(t.Context(), func(n int) {
			time.Sleep(time.Hour)
			got = append(got, n)
		}, nil, nil)
		defer first.Flux().SubscribeFunc(t.Context(), func(n int) { assert.NoError(t, second.Emit(t.Context(), n)) }, nil, nil).Cancel()
		go func() { assert.NoError(t, second.Emit(t.Context(), 1)) }()
		synctest.Wait()
		require.NoError(t, errors.Join(first.Emit(t.Context(), 2), second.Complete(), slow.Wait()))
		assert.Equal(t, []int{1, 2}, got)
	})
}
