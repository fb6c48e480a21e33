package jetstream_test

import (
	"context"
	"math"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	natsjs "github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace/contrib/jetstream"
)

const pulls = "$JS.API.CONSUMER.MSG.NEXT.>"

// hasty is a consumer whose silence is soon noticed.
var hasty = natsjs.ConsumerConfig{AckWait: time.Hour, MaxRequestExpires: 50 * time.Millisecond}

// holdUntil works on count messages at a time, and finishes none before release is closed.
func holdUntil(in messages, release <-chan struct{}, count int) messages {
	return in.MapAsync(func(ctx context.Context, m *message) (*message, error) {
		select {
		case <-release:
			return m, nil
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}, count)
}

func TestReconnectionsLeaveNoPullsBehind(t *testing.T) {
	b := parallelBroker(t, patient, 0)
	js, release := b.connect(), make(chan struct{})
	requests, err := b.js.Conn().SubscribeSync(pulls)
	require.NoError(t, err)
	require.NoError(t, b.js.Conn().Flush())
	wait := numbers(t, holdUntil(jetstream.Consume(js, stream, consumer, jetstream.MaxFetch(1)), release, 4), 100)
	b.await(fetching)
	reconnected := js.Conn().StatusChanged(nats.CONNECTED)
	for range 3 {
		_, err := requests.NextMsg(patience)
		require.NoError(t, err)
		require.NoError(t, js.Conn().ForceReconnect())
		<-reconnected
	}
	_, err = requests.NextMsg(patience)
	require.NoError(t, err)

	b.fill(100)
	held := b.await(func(info *natsjs.ConsumerInfo) bool { return info.NumAckPending >= 4 && !fetching(info) })
	assert.LessOrEqual(t, held.NumAckPending, 4+1)
	close(release)
	assert.Len(t, wait(), 100)
}

func TestADeletionThatTheServerDoesNotReportFailsTheStream(t *testing.T) {
	for want, remove := range map[error]func(*broker) error{
		natsjs.ErrConsumerNotFound: func(b *broker) error { return b.js.DeleteConsumer(b.t.Context(), stream, consumer) },
		natsjs.ErrStreamNotFound:   func(b *broker) error { return b.js.DeleteStream(b.t.Context(), stream) },
	} {
		t.Run(want.Error(), func(t *testing.T) {
			b := parallelBroker(t, hasty, 1)
			_, err := b.js.Conn().SubscribeSync(pulls) // with a listener, the server sends no "no responders"
			require.NoError(t, err)
			err = b.consume().ForEach(bounded(t), func(*message) error { return remove(b) })
			assert.ErrorIs(t, err, want)
		})
	}
}

func TestWantOfPermissionFailsTheStream(t *testing.T) {
	for name, c := range map[string]struct {
		denied string
		drain  bool
	}{"to pull": {pulls, false}, "to ack": {"$JS.ACK.>", false}, "to ack the last": {"$JS.ACK.>", true}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBroker(t, hasty, func(o *server.Options) {
				o.NoAuthUser = "admin"
				o.Users = []*server.User{{Username: "admin"}, {Username: "reader", Password: "test", Permissions: &server.Permissions{
					Publish: &server.SubjectPermission{Deny: []string{c.denied}},
				}}}
			})
			b.fill(1)
			js := b.connectWith(nats.UserInfo("reader", "test"), nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))
			ctx := bounded(t)
			stop, drain := context.WithCancel(ctx)
			defer drain()
			err := jetstream.Consume(js, stream, consumer).DrainOn(stop).ForEach(ctx, func(*message) error {
				if c.drain {
					drain()
				}
				return nil
			})
			assert.ErrorIs(t, err, nats.ErrPermissionViolation)
			assert.NoError(t, ctx.Err())
		})
	}
}

func TestAPullThatFindsNoRoomIsMadeAgain(t *testing.T) {
	b := parallelBroker(t, natsjs.ConsumerConfig{AckWait: time.Hour, MaxWaiting: 1}, 0)
	rival, err := b.js.Conn().SubscribeSync(nats.NewInbox())
	require.NoError(t, err)
	require.NoError(t, b.js.Conn().PublishRequest("$JS.API.CONSUMER.MSG.NEXT.JOBS.workers", rival.Subject, []byte("1")))
	b.await(fetching)
	requests, err := b.js.Conn().SubscribeSync(pulls)
	require.NoError(t, err)
	wait := numbers(t, b.consume().MapAsync(work, 3), 3)
	for range 3 {
		request, err := requests.NextMsg(patience)
		require.NoError(t, err)
		assert.Contains(t, string(request.Data), `"batch":3`)
	}
	b.fill(4)
	assert.Equal(t, []int{1, 2, 3}, wait())
}

func TestAMessageLargerThanAPullArrives(t *testing.T) {
	for name, allowed := range map[string]int{"no limit": 0, "a high limit": 2 << 20, "a low limit": 100} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBroker(t, natsjs.ConsumerConfig{MaxRequestMaxBytes: allowed}, func(o *server.Options) { o.MaxPayload = 10 << 20 })
			_, err := b.js.Publish(t.Context(), subject, make([]byte, 9<<20))
			require.NoError(t, err)
			got, err := take(bounded(t), b.consume(jetstream.MaxFetch(math.MaxInt)).MapAsync(work, 100), 1)
			require.NoError(t, err)
			assert.Len(t, got[0].Data(), 9<<20)
		})
	}
}

func TestAnOutageLeavesTheReconnectBufferToTheAcks(t *testing.T) {
	b := parallelBroker(t, natsjs.ConsumerConfig{AckWait: 400 * time.Millisecond}, 50)
	js, release := b.connectWith(), make(chan struct{})
	var taken atomic.Int64
	wait := numbers(t, holdUntil(jetstream.Consume(js, stream, consumer).DoOnNext(func(*message) { taken.Add(1) }), release, 50), 50)
	require.Eventually(t, func() bool { return taken.Load() == 50 }, patience, time.Millisecond)
	lost := js.Conn().StatusChanged(nats.RECONNECTING)
	b.stop()
	<-lost

	// One round of marks may have begun before the connection dropped.
	sent := js.Conn().Stats().OutMsgs
	assert.Never(t, func() bool { return js.Conn().Stats().OutMsgs-sent > 60 }, time.Second, 10*time.Millisecond)
	b.start()
	close(release)
	assert.Subset(t, wait(), upTo(50))
}

// The server cuts off a client for which it has more than 64 MiB to write.
func TestLargeMessagesDoNotGetTheConnectionCutOff(t *testing.T) {
	const count = 120
	b := parallelBroker(t, patient, 0)
	body := make([]byte, 1_000_000)
	for range count {
		_, err := b.js.Publish(t.Context(), subject, body)
		require.NoError(t, err)
	}
	js := b.connectWith(nats.SetCustomDialer(slowLink{}))
	seen, err := take(bounded(t), jetstream.Consume(js, stream, consumer).Map(one), count)
	require.NoError(t, err)
	assert.Len(t, seen, count)
	assert.Zero(t, b.server.NumSlowConsumers())
}

func TestPullsThatCanHaveNoLimitInBytesAskForFewMessages(t *testing.T) {
	b := parallelBroker(t, natsjs.ConsumerConfig{MaxRequestMaxBytes: 100}, 1)
	requests, err := b.js.Conn().SubscribeSync(pulls)
	require.NoError(t, err)
	numbers(t, b.consume().MapAsync(work, 512), 1)()
	request, err := requests.NextMsg(patience)
	require.NoError(t, err)
	assert.Contains(t, string(request.Data), `"batch":32,`, "messages of up to 1 MiB")
}

// A slowLink reads at less than 256 MB a second, as a network does and loopback does not.
type slowLink struct{ net.Conn }

func (slowLink) Dial(network, address string) (net.Conn, error) {
	conn, err := net.Dial(network, address)
	return slowLink{conn}, err
}

func (l slowLink) Read(p []byte) (int, error) {
	n, err := l.Conn.Read(p)
	time.Sleep(time.Duration(n) * 4 * time.Nanosecond)
	return n, err
}
