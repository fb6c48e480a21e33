package jetstream_test

import (
	"context"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	natsjs "github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace/contrib/jetstream"
	"github.com/millrace-go/millrace/resilience"
	"github.com/millrace-go/millrace/schedulers"
)

func TestRefusalsNeverMakeADeadLetter(t *testing.T) {
	const count, refusals = 20, 21
	for name, c := range map[string]struct{ maxDeliver, deliveries int }{"MaxDeliver": {2, 2}, "no MaxDeliver": {-1, 11}} {
		t.Run(name, func(t *testing.T) {
			b := parallelBroker(t, natsjs.ConsumerConfig{AckWait: time.Hour, MaxDeliver: c.maxDeliver}, count)
			onFailure, letters := deadLetters()
			tries := map[int]int{}
			// Each message still has a delivery for a failure of its own.
			finished := numbers(t, b.consume(onFailure, jetstream.RedeliverAfter(time.Nanosecond)).TryMap(func(_ context.Context, m *message) (*message, error) {
				n := numberOf(m)
				if tries[n]++; tries[n] <= refusals {
					return nil, []error{resilience.ErrOpen, resilience.ErrSaturated, schedulers.ErrRejected}[n%3]
				}
				return m, map[int]error{refusals + 1: errBoom}[tries[n]]
			}), count)()
			assert.ElementsMatch(t, upTo(count), finished)
			assert.Empty(t, letters)
			assert.EqualValues(t, count*c.deliveries, b.await(settled).Delivered.Consumer)
		})
	}
}

func TestRefusedMessagesAreHeldWithinMaxFetchAndHandedBackAtADrain(t *testing.T) {
	b := parallelBroker(t, natsjs.ConsumerConfig{AckWait: 2 * time.Second, MaxDeliver: 2}, 100)
	marks, err := b.js.Conn().SubscribeSync("$JS.ACK.>")
	require.NoError(t, err)
	stop, drain := context.WithCancel(t.Context())
	defer drain()
	ctx, done := bounded(t), make(chan error, 1)
	f := b.consume(jetstream.MaxFetch(5), jetstream.RedeliverAfter(time.Hour), jetstream.MaxHold(time.Millisecond))
	go func() { done <- f.DrainOn(stop).ForEach(ctx, func(*message) error { return resilience.ErrOpen }) }()
	for range 30 { // they take longer than AckWait
		var mark *nats.Msg
		mark, err = marks.NextMsg(patience)
		require.NoError(t, err)
		require.Equal(t, "+WPI", string(mark.Data))
	}
	assert.LessOrEqual(t, f.Lag(), 5+1, "one may have been in the flow at the last fetch")
	drain()
	require.NoError(t, <-done)
	assert.ElementsMatch(t, upTo(100), b.first(100))
}

func TestABatchDoesNotWaitForRoomThatARefusedMessageHolds(t *testing.T) {
	b := parallelBroker(t, natsjs.ConsumerConfig{AckWait: time.Hour, MaxDeliver: 2, MaxAckPending: 4}, 5)
	batches, err := take(bounded(t), b.consume(jetstream.RedeliverAfter(time.Hour)).Map(numberOf).TryMap(func(_ context.Context, n int) (int, error) {
		return n, map[int]error{3: resilience.ErrOpen}[n]
	}).Buffer(100), 1)
	require.NoError(t, err)
	assert.Equal(t, upTo(3), batches[0])
}

func TestALastDeliveryIsKeptUntilTheHandlerTakesIt(t *testing.T) {
	b := parallelBroker(t, natsjs.ConsumerConfig{AckWait: time.Hour, MaxDeliver: 1}, 1)
	stop, drain := context.WithCancel(t.Context())
	defer drain()
	calls := 0
	bury := jetstream.OnFailure(func(_ context.Context, _ *message, why error) error {
		assert.ErrorIs(t, why, errBoom)
		if calls++; calls < 4 {
			return assert.AnError
		}
		drain()
		return nil
	})
	require.NoError(t, b.consume(bury, jetstream.RedeliverAfter(time.Millisecond)).DrainOn(stop).ForEach(bounded(t), func(*message) error { return errBoom }))
	assert.Equal(t, 4, calls)
	b.await(settled)
}
