package kafka_test

import (
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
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
