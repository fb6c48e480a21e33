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

	"github.com/millrace-go/millrace/contrib/kafka"
)

func TestARevokedPartitionIsFinishedAndCommittedBeforeItIsHandedOver(t *testing.T) {
	for name, balancer := range map[string]kgo.GroupBalancer{"cooperative": kgo.CooperativeStickyBalancer(), "eager": kgo.RangeBalancer()} {
		t.Run(name, func(t *testing.T) {
			const count = 2000
			tp := filledTopic(t, count, 100, 2)
			f := kafka.Consume(config(tp.brokers, kgo.Balancers(balancer)), tp.name, []string{tp.name})
			var shared atomic.Bool
			// Until the second member has work, the first is slow and always has records in flight.
			first := tp.start(f.MapAsyncByKey(keyOf, func(_ context.Context, r *kafka.Record) (*kafka.Record, error) {
				if !shared.Load() {
					time.Sleep(time.Duration(50+numberOf(r)%7*20) * time.Millisecond)
				}
				return r, nil
			}, 4))
			tp.await("the first member", func() bool { return len(first.finished()) > 0 })
			second := tp.start(f.DoOnNext(func(*kafka.Record) { shared.Store(true) }))
			tp.await("every record", func() bool { return len(first.finished())+len(second.finished()) >= count })
			require.NoError(t, first.stop())
			require.NoError(t, second.stop())
			assert.Equal(t, upTo(count), sorted(first.finished(), second.finished()))
		})
	}
}

func TestARevokedPartitionIsFlushedOutOfABatch(t *testing.T) {
	tp := filledTopic(t, 10, 2, 2)
	f := tp.consume()
	first := tp.start(f.Buffer(100).Map(func(batch []*kafka.Record) *kafka.Record { return batch[0] }))
	tp.await("the records", func() bool { return f.Lag() == 10 })
	second := tp.start(tp.consume())
	tp.await("the batch", func() bool { return len(first.finished()) == 1 })
	require.NoError(t, first.stop())
	require.NoError(t, second.stop())
	assert.Empty(t, second.finished())
}

func TestWorkThatOutlastsARebalanceIsAbandoned(t *testing.T) {
	tp := filledTopic(t, 20, 2, 2)
	release := make(chan struct{})
	f := kafka.Consume(config(tp.brokers, kgo.RebalanceTimeout(4*time.Second)), tp.name, []string{tp.name})
	first := tp.start(f.MapAsyncByKey(keyOf, holding(release, func(r *kafka.Record) bool { return r.Offset == 3 }), 16))
	tp.await("the records", func() bool { return len(first.finished()) == 6 })
	second := tp.start(f)
	tp.await("the hand-over", func() bool { return len(second.finished()) == 7 })
	close(release)
	tp.await("the partition that stays", func() bool { return len(first.finished()) == 13 })
	require.NoError(t, first.stop())
	require.NoError(t, second.stop())
	assert.Equal(t, upTo(20), sorted(first.finished(), second.finished()))
}

func TestNothingIsCommittedForAPartitionThatWasLost(t *testing.T) {
	t.Parallel()
	tp := newFakeTopic(t, 1, nil)
	tp.fill(5, 1, 1)
	var calls atomic.Int64
	stale, fresh := make(chan struct{}), make(chan struct{})
	c := tp.start(tp.consume().MapAsyncUnordered(func(ctx context.Context, r *kafka.Record) (*kafka.Record, error) {
		release := fresh
		if calls.Add(1) <= 5 {
			release = stale
		}
		return holding(release, func(*kafka.Record) bool { return true })(ctx, r)
	}, 10))
	tp.await("the records", func() bool { return calls.Load() == 5 })
	tp.fake.ControlKey(kmsg.Heartbeat.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		return &kmsg.HeartbeatResponse{Version: request.GetVersion(), ErrorCode: kerr.IllegalGeneration.Code}, nil, true
	})
	tp.await("the same records again", func() bool { return calls.Load() == 10 })

	close(stale)
	assert.Never(t, func() bool { return len(tp.committed()) > 0 }, 1500*time.Millisecond, 50*time.Millisecond)
	close(fresh)
	require.NoError(t, c.stop())
	assert.Equal(t, upTo(5), sorted(c.finished()))
	assert.Equal(t, map[int32]int64{0: 5}, tp.committed())
}
