package kafka_test

import (
	"context"
	"net/netip"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/millrace-go/millrace/contrib/kafka"
)

func TestAFlowOutlastsARestartOfTheBroker(t *testing.T) {
	t.Parallel()
	durable := []kfake.Opt{kfake.NumBrokers(1), kfake.DataDir(t.TempDir())}
	fake := kfake.MustCluster(durable...)
	t.Cleanup(func() { fake.Close() })
	tp := createTopic(t, fake.ListenAddrs(), 1, nil)
	tp.fill(10, 1, 1)
	release := make(chan struct{})
	// The outage outlasts the retries of a commit.
	retries := kgo.RetryTimeoutFn(func(key int16) time.Duration {
		if key == kmsg.OffsetCommit.Int16() {
			return 300 * time.Millisecond
		}
		return patience
	})
	f := kafka.Consume(config(tp.brokers, retries), tp.name, []string{tp.name})
	c := tp.start(f.MapAsync(holding(release, func(*kafka.Record) bool { return true }), 10))
	tp.await("the records", func() bool { return f.Lag() == 10 })

	fake.Close()
	close(release)
	assert.Never(t, func() bool { return len(c.ended) > 0 }, 2500*time.Millisecond, 50*time.Millisecond, "a commit falls due in this time")
	fake = kfake.MustCluster(append(durable, kfake.Ports(int(netip.MustParseAddrPort(tp.brokers[0]).Port())))...)
	tp.await("the commit", func() bool { return f.Lag() == 0 })
	require.NoError(t, c.stop())
	assert.Equal(t, map[int32]int64{0: 10}, tp.committed())
}

func TestAFlowDoesNotWaitInSilenceForABrokerThatIsDown(t *testing.T) {
	t.Parallel()
	fake := kfake.MustCluster(kfake.NumBrokers(1))
	brokers := fake.ListenAddrs()
	fake.Close()
	ctx := bounded(t)
	err := kafka.Consume(config(brokers, kgo.RetryTimeout(time.Second)), "workers", []string{"jobs"}).ForEach(ctx, ignore)
	assert.ErrorContains(t, err, brokers[0])
	assert.NoError(t, ctx.Err())
}

func TestASilentBrokerDoesNotHoldUpACancelledFlow(t *testing.T) {
	t.Parallel()
	tp := newFakeTopic(t, 1, nil)
	tp.fill(1, 1, 1)
	var silent atomic.Bool
	defer silent.Store(false)
	tp.fake.Control(func(kmsg.Request) (kmsg.Response, error, bool) {
		tp.fake.KeepControl()
		return nil, nil, silent.Load()
	})
	limit := bounded(t)
	ctx, cancel := context.WithCancel(limit)
	defer cancel()
	// The client itself would try for an hour.
	options := config(tp.brokers, kgo.RequestTimeoutOverhead(time.Second), kgo.RetryTimeout(time.Hour), kgo.RequestRetries(1e6), kgo.RebalanceTimeout(time.Hour))
	err := kafka.Consume(options, tp.name, []string{tp.name}).ForEach(ctx, func(*kafka.Record) error {
		silent.Store(true)
		cancel()
		return nil
	})
	assert.ErrorIs(t, err, context.Canceled)
	assert.ErrorContains(t, err, "commit")
	assert.NoError(t, limit.Err())
}

func TestADrainFailsIfFinishedRecordsWentWithTheirPartitions(t *testing.T) {
	t.Parallel()
	tp := newFakeTopic(t, 1, nil)
	tp.fill(5, 1, 1)
	refuse := func(key kmsg.Key, answer func(kmsg.Request) kmsg.Response) {
		tp.fake.ControlKey(key.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
			tp.fake.KeepControl()
			return answer(request), nil, true
		})
	}
	refuse(kmsg.OffsetCommit, func(request kmsg.Request) kmsg.Response {
		asked, _ := request.(*kmsg.OffsetCommitRequest)
		refused := []kmsg.OffsetCommitResponseTopicPartition{{ErrorCode: kerr.IllegalGeneration.Code}}
		topics := []kmsg.OffsetCommitResponseTopic{{Topic: tp.name, TopicID: asked.Topics[0].TopicID, Partitions: refused}}
		return &kmsg.OffsetCommitResponse{Version: request.GetVersion(), Topics: topics}
	})
	f := tp.consume()
	c := tp.start(f)
	tp.await("the records", func() bool { return len(c.finished()) == 5 })
	refuse(kmsg.JoinGroup, func(request kmsg.Request) kmsg.Response {
		return &kmsg.JoinGroupResponse{Version: request.GetVersion(), ErrorCode: kerr.UnknownMemberID.Code}
	})
	refuse(kmsg.Heartbeat, func(request kmsg.Request) kmsg.Response {
		return &kmsg.HeartbeatResponse{Version: request.GetVersion(), ErrorCode: kerr.IllegalGeneration.Code}
	})
	tp.await("the loss", func() bool { return f.Lag() == 0 })
	assert.ErrorContains(t, c.stop(), "5 finished records were not committed")
}
