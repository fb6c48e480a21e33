package jetstream_test

import (
	"context"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	natsjs "github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/contrib/jetstream"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
)

type publication = jetstream.Publication[int]

func elementOf(p publication) int { return p.Element }

func TestPublishKeepsTheOrder(t *testing.T) {
	b := parallelBroker(t, patient, 0)
	confirmed, err := jetstream.Publish(b.js, flux.Range(0, 1000), numbered, 64).Map(func(p publication) int {
		assert.EqualValues(t, p.Element+1, p.Ack.Sequence)
		return p.Element
	}).ToSlice(bounded(t))
	require.NoError(t, err)
	assert.Equal(t, upTo(1000), confirmed)
	assert.Equal(t, upTo(1000), b.first(1000))
}

func TestPublishStopsAtItsBoundAndTimesOut(t *testing.T) {
	b := parallelBroker(t, patient, 0)
	js := b.connect(natsjs.WithDefaultTimeout(time.Second))
	silent, err := js.Conn().SubscribeSync("silent")
	require.NoError(t, err)
	_, err = jetstream.Publish(js, flux.Range(0, 100), func(int) (*nats.Msg, error) { return nats.NewMsg("silent"), nil }, 8).ToSlice(bounded(t))
	assert.ErrorIs(t, err, millrace.ErrTimeout)
	require.NoError(t, js.Conn().Flush())
	published, _, err := silent.Pending()
	require.NoError(t, err)
	assert.Equal(t, 8, published)
}

func TestPublishDiscardsWhatItCannotConfirm(t *testing.T) {
	for name, c := range map[string]struct {
		msg       *nats.Msg
		err, want error
	}{
		"encode fails": {err: errBoom, want: errBoom},
		"no message":   {want: millrace.ErrInvalidArgument},
		"no stream":    {msg: nats.NewMsg("nowhere"), want: natsjs.ErrNoStreamResponse},
		"too large":    {msg: &nats.Msg{Subject: subject, Data: make([]byte, 2<<20)}, want: nats.ErrMaxPayload},
	} {
		t.Run(name, func(t *testing.T) {
			b := parallelBroker(t, patient, 0)
			for range 20 {
				var mu sync.Mutex
				var taken, discarded []int
				discard := func(n int) {
					mu.Lock()
					defer mu.Unlock()
					discarded = append(discarded, n)
				}
				confirmed, err := jetstream.Publish(b.js, flux.Range(0, 100), func(n int) (*nats.Msg, error) {
					if taken = append(taken, n); n == 20 {
						return c.msg, c.err
					}
					return numbered(n)
				}, 8).Map(elementOf).DoOnDiscard(discard).DoOnDiscard(func(p publication) { discard(p.Element) }).ToSlice(bounded(t))
				assert.ErrorIs(t, err, c.want)
				assert.Contains(t, discarded, 20)
				accounted := slices.Concat(discarded, confirmed)
				assert.ElementsMatch(t, upTo(len(accounted)), accounted)
				assert.Subset(t, accounted, taken)
			}
		})
	}
}

func TestARetriedPublishWithIDsStoresEachOnce(t *testing.T) {
	b := parallelBroker(t, patient, 0)
	failed := false
	_, err := jetstream.Publish(b.js, flux.Range(0, 50), func(n int) (*nats.Msg, error) {
		if n == 30 && !failed {
			failed = true
			return nil, errBoom
		}
		msg, err := numbered(n)
		msg.Header = nats.Header{natsjs.MsgIDHeader: {strconv.Itoa(n)}}
		return msg, err
	}, 8).Retry(1).ToSlice(bounded(t))
	require.NoError(t, err)
	assert.ElementsMatch(t, upTo(50), b.first(50))
	b.await(settled)
}

func TestARelayAcksOnlyWhatIsStored(t *testing.T) {
	b := parallelBroker(t, patient, 30)
	ctx, cancel := context.WithCancel(bounded(t))
	defer cancel()
	relay := jetstream.Forward(b.js, b.consume(jetstream.RedeliverAfter(time.Millisecond)), func(m *message) (*nats.Msg, error) {
		if !isFirstDelivery(m) && ctx.Err() == nil {
			cancel()
		}
		return &nats.Msg{Subject: "copies", Data: m.Data()}, nil
	}, 8)
	stored, err := take(ctx, relay, 30)
	assert.ErrorIs(t, err, context.Canceled)
	assert.Empty(t, stored)

	copies, err := b.js.CreateStream(t.Context(), natsjs.StreamConfig{Name: "copies"})
	require.NoError(t, err)
	_, err = take(bounded(t), relay, 30)
	require.NoError(t, err)
	b.await(settled)
	info, err := copies.Info(t.Context())
	require.NoError(t, err)
	assert.EqualValues(t, 30, info.State.Msgs)
}

func TestPublishNamesBadInput(t *testing.T) {
	b := parallelBroker(t, patient, 0)
	for want, bad := range map[string]flux.Flux[publication]{
		"maxUnconfirmed is 0": jetstream.Publish(b.js, flux.Just(1), numbered, 0),
		"got nil":             jetstream.Publish(b.js, flux.Just(1), nil, 1),
	} {
		_, err := bad.ToSlice(t.Context())
		assert.ErrorIs(t, err, millrace.ErrInvalidArgument)
		assert.ErrorContains(t, err, want)
	}
}

func TestConfirmationsThatNeverCameDoNotUseUpTheClient(t *testing.T) {
	b := parallelBroker(t, patient, 0)
	js := b.connect(natsjs.WithPublishAsyncMaxPending(8))
	silent, err := js.Conn().SubscribeSync("silent")
	require.NoError(t, err)
	subscriptions := js.Conn().NumSubscriptions()
	ctx, cancel := context.WithCancel(bounded(t))
	abandoned := jetstream.Publish(js, flux.Range(0, 8), func(int) (*nats.Msg, error) { return nats.NewMsg("silent"), nil }, 8).Count().ToFuture(ctx)
	for range 8 {
		_, err := silent.NextMsg(patience)
		require.NoError(t, err)
	}
	cancel()
	_, err = mono.FromFuture(abandoned).Block(t.Context())
	require.ErrorIs(t, err, context.Canceled)

	stored, err := jetstream.Publish(js, flux.Range(0, 100), numbered, 64).Count().Block(bounded(t))
	require.NoError(t, err)
	assert.EqualValues(t, 100, stored)
	assert.Eventually(t, func() bool { return js.Conn().NumSubscriptions() == subscriptions }, patience, time.Millisecond)
}

func TestClosingTheConnectionFailsPublishAtOnce(t *testing.T) {
	b := parallelBroker(t, patient, 0)
	js := b.connect(natsjs.WithDefaultTimeout(time.Hour))
	_, err := js.Conn().Subscribe("silent", func(*nats.Msg) { js.Conn().Close() })
	require.NoError(t, err)
	_, err = jetstream.Publish(js, flux.Just("silent"), func(to string) (*nats.Msg, error) { return nats.NewMsg(to), nil }, 8).ToSlice(bounded(t))
	assert.ErrorIs(t, err, nats.ErrConnectionClosed)
}

func TestPublishRefusesAnIDThatWouldPassForAnother(t *testing.T) {
	b := parallelBroker(t, patient, 0)
	identified := func(id string) (*nats.Msg, error) {
		return &nats.Msg{Subject: subject, Header: nats.Header{natsjs.MsgIDHeader: {id}}}, nil
	}
	for _, id := range []string{"a\nb", "a\rb", " a b", "a b\t"} {
		_, err := jetstream.Publish(b.js, flux.Just("a b", id), identified, 1).ToSlice(bounded(t))
		assert.ErrorIs(t, err, millrace.ErrInvalidArgument)
		assert.ErrorContains(t, err, strconv.Quote(id))
	}
}

func TestTextInAHeaderForgesNeitherAHeaderNorAStatus(t *testing.T) {
	b := parallelBroker(t, patient, 0)
	_, err := jetstream.Publish(b.js, flux.Range(0, 2), func(int) (*nats.Msg, error) {
		return &nats.Msg{Subject: subject, Header: nats.Header{
			"Status": {"409"}, "Description": {"Consumer Deleted"}, "note": {"é\r\nNats-Msg-Id: 1"},
		}}, nil
	}, 1).ToSlice(bounded(t))
	require.NoError(t, err)
	notes, err := take(bounded(t), b.consume().Map(func(m *message) string { return m.Header("note") }), 2)
	require.NoError(t, err)
	assert.Equal(t, slices.Repeat([]string{"é  Nats-Msg-Id: 1"}, 2), notes)
}
