package jetstream_test

import (
	"context"
	"net"
	"strconv"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	natsjs "github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace/contrib/internal/brokertest"
	"github.com/millrace-go/millrace/contrib/internal/fleet"
	"github.com/millrace-go/millrace/contrib/jetstream"
	"github.com/millrace-go/millrace/delivery"
)

const (
	stream   = "JOBS"
	subject  = "jobs"
	consumer = "workers"
	domain   = "mill"

	// patience is how long a test waits for what should happen at once.
	patience = 30 * time.Second
)

type (
	message  = jetstream.Message
	messages = delivery.Flow[*message]
)

func TestMain(m *testing.M) { fleet.Main(m, runWorker) }

// A broker is a real server on loopback, with one stream and one consumer.
type broker struct {
	t       testing.TB
	options server.Options
	server  *server.Server
	js      natsjs.JetStream
}

func newBroker(t testing.TB, config natsjs.ConsumerConfig, adjust ...func(*server.Options)) *broker {
	b := &broker{t: t, options: server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, JetStream: true, JetStreamDomain: domain, StoreDir: t.TempDir(), NoSigs: true}}
	for _, apply := range adjust {
		apply(&b.options)
	}
	b.start()
	t.Cleanup(b.stop)
	b.js = b.connect()
	_, err := b.js.CreateStream(t.Context(), natsjs.StreamConfig{Name: stream, Subjects: []string{subject}})
	require.NoError(t, err)
	b.createConsumer(config)
	return b
}

func (b *broker) createConsumer(config natsjs.ConsumerConfig) natsjs.Consumer {
	config.Durable = consumer
	created, err := b.js.CreateConsumer(b.t.Context(), stream, config)
	require.NoError(b.t, err)
	return created
}

func (b *broker) start() {
	var err error
	b.server, err = server.NewServer(b.options.Clone())
	require.NoError(b.t, err)
	b.server.Start()
	require.True(b.t, b.server.ReadyForConnections(patience))
	address, ok := b.server.Addr().(*net.TCPAddr)
	require.True(b.t, ok)
	b.options.Port = address.Port
}

func (b *broker) stop() {
	b.server.Shutdown()
	b.server.WaitForShutdown()
}

func reconnecting() []nats.Option {
	return []nats.Option{nats.MaxReconnects(-1), nats.ReconnectWait(20 * time.Millisecond), nats.Timeout(patience)}
}

func dial(url string, options ...natsjs.JetStreamOpt) (natsjs.JetStream, error) {
	conn, err := nats.Connect(url, reconnecting()...)
	if err != nil {
		return nil, err
	}
	return natsjs.New(conn, append([]natsjs.JetStreamOpt{natsjs.WithDefaultTimeout(patience)}, options...)...)
}

func (b *broker) connect(options ...natsjs.JetStreamOpt) natsjs.JetStream {
	js, err := dial(b.server.ClientURL(), options...)
	require.NoError(b.t, err)
	b.t.Cleanup(js.Conn().Close)
	return js
}

// connectWith is connect for a connection with options of its own.
func (b *broker) connectWith(options ...nats.Option) natsjs.JetStream {
	conn, err := nats.Connect(b.server.ClientURL(), append(reconnecting(), options...)...)
	require.NoError(b.t, err)
	b.t.Cleanup(conn.Close)
	js, err := natsjs.New(conn, natsjs.WithDefaultTimeout(patience))
	require.NoError(b.t, err)
	return js
}

func numbered(n int) (*nats.Msg, error) {
	return &nats.Msg{Subject: subject, Data: []byte(strconv.Itoa(n))}, nil
}

func numberOf(m *message) int {
	n, err := strconv.Atoi(string(m.Data()))
	if err != nil {
		panic(err)
	}
	return n
}

// fill stores the numbers below count. It leaves Publish out, to be quick under the race detector.
func (b *broker) fill(count int) {
	for n := range count {
		msg, _ := numbered(n)
		if n%1000 == 999 || n == count-1 {
			_, err := b.js.PublishMsg(b.t.Context(), msg)
			require.NoError(b.t, err)
		} else {
			require.NoError(b.t, b.js.Conn().PublishMsg(msg))
		}
	}
}

func (b *broker) consume(options ...jetstream.Option) messages {
	return jetstream.Consume(b.js, stream, consumer, options...)
}

// take drains the flow once it has finished count values, and returns all that it did finish.
func take[T any](ctx context.Context, f delivery.Flow[T], count int) (values []T, err error) {
	stop, drain := context.WithCancel(context.Background())
	defer drain()
	err = f.DrainOn(stop).ForEach(ctx, func(value T) error {
		if values = append(values, value); len(values) == count {
			drain()
		}
		return nil
	})
	return values, err
}

// numbers starts to take count messages, and returns the function that waits for their numbers.
func numbers(t testing.TB, f messages, count int) (wait func() []int) {
	var taken []int
	ctx, done := bounded(t), make(chan error, 1)
	go func() {
		var err error
		taken, err = take(ctx, f.Map(numberOf), count)
		done <- err
	}()
	return func() []int {
		t.Helper()
		require.NoError(t, <-done)
		return taken
	}
}

func (b *broker) first(count int) []int { return numbers(b.t, b.consume(), count)() }

func ignore[T any](T) error { return nil }

// await polls the server, which applies acks in the background, until the consumer is as wanted.
func (b *broker) await(wanted func(*natsjs.ConsumerInfo) bool) *natsjs.ConsumerInfo {
	b.t.Helper()
	var info *natsjs.ConsumerInfo
	require.Eventually(b.t, func() bool {
		ctx, cancel := context.WithTimeout(b.t.Context(), time.Second)
		defer cancel()
		found, err := b.js.Consumer(ctx, stream, consumer)
		if err != nil {
			return false
		}
		info = found.CachedInfo()
		return wanted(info)
	}, patience, 10*time.Millisecond)
	return info
}

func settled(info *natsjs.ConsumerInfo) bool { return info.NumPending == 0 && info.NumAckPending == 0 }

func fetching(info *natsjs.ConsumerInfo) bool { return info.NumWaiting > 0 }

func bounded(t testing.TB) context.Context { return brokertest.Within(t, patience) }

var upTo = brokertest.UpTo
