package kafka_test

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/contrib/kafka"
	"github.com/millrace-go/millrace/flux"
)

func encode(n int) (*kgo.Record, error) { return numbered(n, 0, 0), nil }

func TestProduceKeepsTheOrder(t *testing.T) {
	tp := filledTopic(t, 0, 1, 1)
	confirmed, err := kafka.Produce(tp.client, flux.Range(0, 1000), encode, 64).Map(func(p kafka.Produced[int]) int {
		assert.EqualValues(t, p.Element, p.Record.Offset)
		return p.Element
	}).ToSlice(bounded(t))
	require.NoError(t, err)
	assert.Equal(t, upTo(1000), confirmed)
	assert.Equal(t, upTo(1000), tp.take(tp.consume(), 1000))
}

func TestProduceStopsAtItsBound(t *testing.T) {
	t.Parallel()
	tp := newFakeTopic(t, 1, nil)
	var encoded atomic.Int64
	ctx, cancel := context.WithCancel(bounded(t))
	tp.fake.ControlKey(kmsg.Produce.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		tp.fake.KeepControl()
		return nil, nil, true // no answer
	})
	go func() {
		defer cancel()
		assert.Eventually(t, func() bool { return tp.client.BufferedProduceRecords() >= 8 }, patience, time.Millisecond)
	}()
	_, err := kafka.Produce(tp.client, flux.Range(0, 100).DoOnNext(func(int) { encoded.Add(1) }), encode, 8).ToSlice(ctx)
	assert.ErrorIs(t, err, context.Canceled)
	assert.EqualValues(t, 8, encoded.Load())
}

func TestCancellingAStreamFailsNoOtherOnItsClient(t *testing.T) {
	tp := filledTopic(t, 0, 1, 1)
	client := tp.connect(kgo.ProducerLinger(time.Minute))
	produce := func(ctx context.Context, nth int64) <-chan error {
		ended := make(chan error, 1)
		go func() { ended <- kafka.Produce(client, flux.Just(1), encode, 1).ForEach(ctx, ignore) }()
		tp.await("the record", func() bool { return client.BufferedProduceRecords() == nth })
		return ended
	}
	ctx, cancel := context.WithCancel(bounded(t))
	first, second := produce(ctx, 1), produce(bounded(t), 2)
	cancel()
	assert.ErrorIs(t, <-first, context.Canceled)
	require.NoError(t, client.Flush(bounded(t)))
	assert.NoError(t, <-second)
}

func TestProduceCanBeCancelledWhileItsClientIsFull(t *testing.T) {
	t.Parallel()
	tp := newFakeTopic(t, 1, nil)
	tp.fake.ControlKey(kmsg.Produce.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		tp.fake.KeepControl()
		return nil, nil, true // no answer
	})
	ctx, cancel := context.WithCancel(bounded(t))
	defer cancel()
	source := flux.Range(0, 3).DoOnNext(func(n int) {
		if n == 1 {
			time.AfterFunc(10*time.Millisecond, cancel)
		}
	})
	assert.ErrorIs(t, kafka.Produce(tp.connect(kgo.MaxBufferedRecords(1)), source, encode, 8).ForEach(ctx, ignore), context.Canceled)
}

func TestProduceNamesWhatWentWrong(t *testing.T) {
	tp := filledTopic(t, 0, 1, 1)
	returning := func(r *kgo.Record, err error) func(int) (*kgo.Record, error) {
		return func(int) (*kgo.Record, error) { return r, err }
	}
	for name, c := range map[string]struct {
		stream flux.Flux[kafka.Produced[int]]
		want   error
	}{
		"no client":    {kafka.Produce(nil, flux.Just(1), encode, 1), millrace.ErrInvalidArgument},
		"no room":      {kafka.Produce(tp.client, flux.Just(1), encode, 0), millrace.ErrInvalidArgument},
		"no flushes":   {kafka.Produce(tp.connect(kgo.ManualFlushing()), flux.Just(1), encode, 1), millrace.ErrInvalidArgument},
		"no record":    {kafka.Produce(tp.client, flux.Just(1), returning(nil, nil), 1), millrace.ErrInvalidArgument},
		"encode fails": {kafka.Produce(tp.client, flux.Just(1), returning(nil, errBoom), 1), errBoom},
		"too large":    {kafka.Produce(tp.client, flux.Just(1), returning(&kgo.Record{Value: make([]byte, 2<<20)}, nil), 1), kerr.MessageTooLarge},
	} {
		_, err := c.stream.ToSlice(bounded(t))
		assert.ErrorIs(t, err, c.want, name)
	}
}

func TestForwardCommitsOnlyWhatIsStored(t *testing.T) {
	from := filledTopic(t, 10, 1, 1)
	to := newTopic(t, 1)
	err := kafka.Forward(to.client, from.consume().Map(numberOf), func(n int) (*kgo.Record, error) {
		if n == 6 {
			return &kgo.Record{Value: make([]byte, 2<<20)}, nil
		}
		return encode(n)
	}, 1).ForEach(bounded(t), ignore)
	assert.ErrorIs(t, err, kerr.MessageTooLarge)
	assert.Equal(t, map[int32]int64{0: 6}, from.committed())
	assert.Equal(t, upTo(6), to.take(to.consume(), 6))
}
