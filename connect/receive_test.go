package connect_test

import (
	"context"
	"fmt"
	"io"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/connect"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/schedulers"
)

func TestReceiveReadsOnlyOnDemand(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var calls atomic.Int64
		got, err := connect.Receive(func() (int64, error) { return calls.Add(1), nil }).Take(3).ToSlice(strict(t))
		synctest.Wait()
		assert.NoError(t, err)
		assert.Equal(t, []int64{1, 2, 3}, got)
		assert.EqualValues(t, 3, calls.Load())
	})
}

func TestABlockedReceiveIsLeftBehindAndItsValueDiscarded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		peer, discarded := make(chan int, 1), make(chan int, 1)
		peer <- 1
		stream := connect.Receive(func() (int, error) { return <-peer, nil }).MapAsync(func(context.Context, int) (int64, error) {
			time.Sleep(time.Second)
			return 0, errDown
		}, 4)
		assert.ErrorIs(t, stream.DoOnDiscard(func(n int) {
			if n > 1 {
				discarded <- n
			}
		}).ForEach(strict(t), func(int64) error { return nil }), errDown)
		assert.ErrorIs(t, failure(stream), connect.ErrConsumed)
		peer <- 2
		assert.Equal(t, 2, <-discarded)
	})
}

func TestReceiveHoldsNoSlot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		silence := make(chan struct{})
		defer close(silence)
		silent := connect.Receive(func() (int, error) { <-silence; return 0, io.ErrClosedPipe })
		got, err := flux.Merge(silent.SubscribeOn(schedulers.Single()), flux.Just(1).DelayElements(time.Second).PublishOn(schedulers.Single())).BlockFirst(strict(t))
		assert.NoError(t, err)
		assert.Equal(t, 1, got)
	})
}

func TestReceiveFails(t *testing.T) {
	err := failure(connect.Receive(func() (int, error) { return 0, errDown }).Retry(1))
	assert.ErrorIs(t, err, errDown)
	assert.ErrorIs(t, err, connect.ErrConsumed)

	lost := fmt.Errorf("failed to read frame header: %w", io.EOF)
	assert.ErrorIs(t, failure(connect.Receive(func() (int, error) { return 0, lost })), lost)

	var panicked *millrace.PanicError
	assert.ErrorAs(t, failure(connect.Receive(func() (int, error) { panic("oops") })), &panicked)
}

func TestADrainHidesNoLossOfReceivedMessages(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stop, cancel := context.WithTimeout(t.Context(), 1500*time.Millisecond)
		defer cancel()
		slow := func(_ context.Context, v int) (int, error) {
			time.Sleep(time.Second)
			return v, nil
		}
		_, err := connect.Receive(func() (int, error) { return 1, nil }).MapAsync(slow, 4).DrainOn(stop).ToSlice(t.Context())
		assert.ErrorIs(t, err, millrace.ErrLost)
	})
}
