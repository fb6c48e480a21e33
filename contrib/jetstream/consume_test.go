package jetstream_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync/atomic"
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

var errBoom = errors.New("boom")

// patient is a consumer that redelivers only what it is told to, within a test's time.
var patient = natsjs.ConsumerConfig{AckWait: time.Hour}

func parallelBroker(t *testing.T, config natsjs.ConsumerConfig, count int) *broker {
	t.Parallel()
	b := newBroker(t, config)
	b.fill(count)
	return b
}

func isFirstDelivery(m *message) bool {
	meta, err := m.Metadata()
	return err == nil && meta.NumDelivered == 1
}

func TestConsumeAcksInOrder(t *testing.T) {
	b := parallelBroker(t, patient, 1200)
	assert.Equal(t, upTo(1200), b.first(1200, unchanged))
	assert.EqualValues(t, 1200, b.await(settled).Delivered.Consumer)
}

func TestDemandIsTheFetchSize(t *testing.T) {
	for name, c := range map[string]struct {
		config   natsjs.ConsumerConfig
		pipeline func(messages) messages
		options  []jetstream.Option
		want     int
	}{
		"Take":            {pipeline: unchanged, want: 30},
		"LimitRate":       {pipeline: func(in messages) messages { return in.LimitRate(7) }, want: 7},
		"MaxFetch":        {pipeline: unchanged, options: []jetstream.Option{jetstream.MaxFetch(5)}, want: 5},
		"MaxRequestBatch": {pipeline: unchanged, config: natsjs.ConsumerConfig{MaxRequestBatch: 3, MaxRequestExpires: 200 * time.Millisecond}, want: 3},
	} {
		t.Run(name, func(t *testing.T) {
			b := parallelBroker(t, c.config, 100)
			requests, err := b.js.Conn().SubscribeSync("$JS.API.CONSUMER.MSG.NEXT.>")
			require.NoError(t, err)
			assert.Equal(t, upTo(30), b.first(30, c.pipeline, c.options...))

			request, err := requests.NextMsg(patience)
			require.NoError(t, err)
			var fetch struct{ Batch int }
			require.NoError(t, json.Unmarshal(request.Data, &fetch))
			assert.Equal(t, c.want, fetch.Batch)
		})
	}
}

func TestNothingIsFetchedBeyondDemand(t *testing.T) {
	b := parallelBroker(t, patient, 100)
	b.first(10, unchanged)
	assert.EqualValues(t, 90, b.await(func(info *natsjs.ConsumerInfo) bool { return info.NumAckPending == 0 }).NumPending)
}

func TestDiscardedMessagesComeAgain(t *testing.T) {
	type job struct{ *message }
	wrap := func(m *message) job { return job{m} }
	unwrap := func(j job) *message { return j.message }
	for name, pipeline := range map[string]func(messages) messages{
		"Filter": func(in messages) messages {
			return in.Filter(func(m *message) bool { return !isFirstDelivery(m) })
		},
		"ErrSkip": func(in messages) messages {
			return in.MapAsync(func(_ context.Context, m *message) (*message, error) {
				if isFirstDelivery(m) {
					return nil, millrace.ErrSkip
				}
				return m, nil
			}, 2)
		},
		"batch": func(in messages) messages {
			return in.Buffer(1).Filter(func(batch []*message) bool { return !isFirstDelivery(batch[0]) }).FlatMapIterable(flux.Self)
		},
		"carrier": func(in messages) messages {
			return in.Map(wrap).Filter(func(j job) bool { return !isFirstDelivery(j.message) }).Map(unwrap)
		},
		"Nak": func(in messages) messages {
			return in.Filter(func(m *message) bool { return !isFirstDelivery(m) || m.Nak(time.Millisecond) != nil })
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := parallelBroker(t, patient, 5)
			assert.ElementsMatch(t, upTo(5), b.first(5, pipeline, jetstream.RedeliverAfter(time.Millisecond)))
			assert.EqualValues(t, 10, b.await(settled).Delivered.Consumer)
		})
	}
}

func TestWhatIsDroppedOnPurposeStaysAway(t *testing.T) {
	for name, settle := range map[string]func(*message) error{"Ack": (*message).Ack, "Term": (*message).Term} {
		t.Run(name, func(t *testing.T) {
			b := parallelBroker(t, patient, 10)
			assert.Equal(t, []int{9}, b.first(1, func(in messages) messages {
				return in.Filter(func(m *message) bool { return numberOf(m) == 9 || settle(m) != nil })
			}))
			assert.EqualValues(t, 10, b.await(settled).Delivered.Consumer)
		})
	}
}

func TestARetryThatSucceedsIsAcked(t *testing.T) {
	b := parallelBroker(t, patient, 1)
	attempts := 0
	b.first(1, func(in messages) messages {
		return in.ConcatMap(func(m *message) mono.Mono[*message] {
			return mono.Just(m).TryMap(func(context.Context, *message) (*message, error) {
				if attempts++; attempts < 3 {
					return nil, errBoom
				}
				return m, nil
			}).Retry(2)
		})
	}, jetstream.RedeliverAfter(time.Hour))
	assert.EqualValues(t, 1, b.await(settled).Delivered.Consumer)
}

func TestEveryEndingHandsBackWhatIsLeft(t *testing.T) {
	for name, c := range map[string]struct {
		end  func(cancel context.CancelFunc) error
		want error
	}{
		"error":  {func(context.CancelFunc) error { return errBoom }, errBoom},
		"panic":  {func(context.CancelFunc) error { panic(errBoom) }, errBoom},
		"cancel": {func(cancel context.CancelFunc) error { cancel(); return context.Canceled }, context.Canceled},
	} {
		t.Run(name, func(t *testing.T) {
			b := parallelBroker(t, patient, 50)
			ctx, cancel := context.WithCancel(bounded(t))
			defer cancel()
			done, err := b.consume(func(in messages) messages {
				return in.TryMap(func(_ context.Context, m *message) (*message, error) {
					if numberOf(m) == 20 {
						return nil, c.end(cancel)
					}
					return m, nil
				})
			}, jetstream.RedeliverAfter(time.Hour)).Map(numberOf).ToSlice(ctx)
			assert.ErrorIs(t, err, c.want)
			assert.Equal(t, upTo(20), done)
			assert.ElementsMatch(t, upTo(50)[20:], b.first(30, unchanged))
			b.await(settled)
		})
	}
}

func TestSlowWorkIsNotRedeliveredEvenWhileDraining(t *testing.T) {
	b := parallelBroker(t, natsjs.ConsumerConfig{AckWait: 2 * time.Second}, 1)
	rival, err := b.js.Consumer(t.Context(), stream, consumer)
	require.NoError(t, err)
	stop, drain := context.WithCancel(t.Context())
	defer drain()
	done, err := b.consume(func(in messages) messages {
		return in.DrainOn(stop).MapAsync(func(_ context.Context, m *message) (*message, error) {
			drain()
			_, err := rival.Next(natsjs.FetchMaxWait(3 * time.Second))
			assert.ErrorIs(t, err, nats.ErrTimeout)
			return m, nil
		}, 1)
	}).ToSlice(bounded(t))
	require.NoError(t, err)
	assert.Len(t, done, 1)
	assert.EqualValues(t, 1, b.await(settled).Delivered.Consumer)
}

func TestAMessageHeldTooLongIsHandedBack(t *testing.T) {
	b := parallelBroker(t, natsjs.ConsumerConfig{AckWait: 400 * time.Millisecond}, 1)
	assert.Equal(t, []int{0}, b.first(1, func(in messages) messages {
		return in.FlatMap(func(m *message) mono.Mono[*message] {
			if isFirstDelivery(m) {
				return mono.Never[*message]()
			}
			return mono.Just(m)
		}, 2)
	}, jetstream.MaxHold(time.Millisecond)))
}

func TestRetryWithinThePipelineFetchesAfresh(t *testing.T) {
	b := parallelBroker(t, patient, 20)
	var failed atomic.Bool
	assert.ElementsMatch(t, upTo(20), b.first(20, func(in messages) messages {
		return in.TryMap(func(_ context.Context, m *message) (*message, error) {
			if !failed.Swap(true) {
				return nil, errBoom
			}
			return m, nil
		}).Retry(1)
	}, jetstream.RedeliverAfter(time.Millisecond)))
}

func TestAnIdleConsumerOutlastsARestart(t *testing.T) {
	b := parallelBroker(t, patient, 0)
	got := b.consume(unchanged).Map(numberOf).Take(3).CollectList().ToFuture(bounded(t))
	b.await(fetching)
	b.stop()
	b.start()
	b.await(fetching)
	b.fill(3)
	numbers, err := mono.FromFuture(got).Block(t.Context())
	require.NoError(t, err)
	assert.Equal(t, upTo(3), numbers)
}

func TestAnIdleConsumerRenewsItsPulls(t *testing.T) {
	b := parallelBroker(t, natsjs.ConsumerConfig{MaxRequestExpires: 50 * time.Millisecond}, 0)
	requests, err := b.js.Conn().SubscribeSync("$JS.API.CONSUMER.MSG.NEXT.>")
	require.NoError(t, err)
	got := b.consume(unchanged).Map(numberOf).Next().ToFuture(bounded(t))
	for range 3 {
		_, err := requests.NextMsg(patience)
		require.NoError(t, err)
	}
	b.fill(1)
	_, err = mono.FromFuture(got).Block(t.Context())
	assert.NoError(t, err)
}

func TestAPullThatGetsLostIsReplaced(t *testing.T) {
	b := parallelBroker(t, natsjs.ConsumerConfig{MaxRequestExpires: 50 * time.Millisecond}, 1)
	var lost atomic.Bool
	_, err := b.js.Conn().Subscribe("lossy.>", func(request *nats.Msg) {
		if !strings.Contains(request.Subject, "MSG.NEXT") || lost.Swap(true) {
			assert.NoError(t, b.js.Conn().PublishRequest(strings.Replace(request.Subject, "lossy", "$JS.API", 1), request.Reply, request.Data))
		}
	})
	require.NoError(t, err)
	lossy, err := natsjs.NewWithAPIPrefix(b.js.Conn(), "lossy")
	require.NoError(t, err)
	_, err = jetstream.Consume(lossy, stream, consumer, unchanged).BlockFirst(bounded(t))
	assert.NoError(t, err)
	assert.True(t, lost.Load())
}

func TestConsumeFollowsTheDomainOrPrefix(t *testing.T) {
	b := parallelBroker(t, patient, 2)
	inDomain, err := natsjs.NewWithDomain(b.js.Conn(), domain)
	require.NoError(t, err)
	byPrefix, err := natsjs.NewWithAPIPrefix(b.js.Conn(), "$JS."+domain+".API")
	require.NoError(t, err)
	for want, js := range []natsjs.JetStream{inDomain, byPrefix} {
		got, err := jetstream.Consume(js, stream, consumer, unchanged).Map(numberOf).Take(1).ToSlice(bounded(t))
		require.NoError(t, err)
		assert.Equal(t, []int{want}, got)
	}
}

func TestLosingTheConsumerFailsTheStream(t *testing.T) {
	deleteConsumer := func(b *broker) { assert.NoError(b.t, b.js.DeleteConsumer(b.t.Context(), stream, consumer)) }
	for name, c := range map[string]struct {
		lose func(*broker)
		want error
	}{
		"deleted": {deleteConsumer, natsjs.ErrConsumerNotFound},
		"closed":  {func(b *broker) { b.js.Conn().Close() }, nats.ErrConnectionClosed},
	} {
		t.Run(name, func(t *testing.T) {
			b := parallelBroker(t, patient, 1)
			_, err := b.consume(func(in messages) messages {
				return in.LimitRate(1).DoOnNext(func(*message) { c.lose(b) })
			}).ToSlice(bounded(t))
			assert.ErrorIs(t, err, c.want)
			assert.ErrorContains(t, err, `consumer "workers" of stream "JOBS"`)
		})
	}
}

func TestAMessageExposesItsHeaders(t *testing.T) {
	b := parallelBroker(t, patient, 0)
	_, err := b.js.PublishMsg(t.Context(), &nats.Msg{Subject: subject, Header: nats.Header{"tenant": {"a", "b"}}})
	require.NoError(t, err)
	m, err := b.consume(unchanged).BlockFirst(bounded(t))
	require.NoError(t, err)
	assert.Equal(t, subject, m.Subject())
	assert.Equal(t, "a", m.Header("tenant"))
	assert.Equal(t, []string{"a", "b"}, m.Headers()["tenant"])
}

func TestConsumeNamesBadInput(t *testing.T) {
	b := parallelBroker(t, patient, 1)
	_, err := b.js.CreateConsumer(t.Context(), stream, natsjs.ConsumerConfig{Durable: "all", AckPolicy: natsjs.AckAllPolicy})
	require.NoError(t, err)
	for want, bad := range map[string]messages{
		"MaxFetch is 0":        b.consume(unchanged, jetstream.MaxFetch(0)),
		"RedeliverAfter is 0s": b.consume(unchanged, jetstream.RedeliverAfter(0)),
		"MaxHold is -1s":       b.consume(unchanged, jetstream.MaxHold(-time.Second)),
		"zero Option":          b.consume(unchanged, jetstream.Option{}),
		"got nil":              b.consume(nil),
		"AckAll":               jetstream.Consume(b.js, stream, "all", unchanged),
	} {
		_, err := bad.ToSlice(bounded(t))
		assert.ErrorIs(t, err, millrace.ErrInvalidArgument)
		assert.ErrorContains(t, err, want)
	}

	_, err = jetstream.Consume(b.js, stream, "absent", unchanged).ToSlice(bounded(t))
	assert.ErrorIs(t, err, natsjs.ErrConsumerNotFound)

	_, err = b.consume(func(in messages) messages { return in.Map(func(*message) *message { return nil }) }).ToSlice(bounded(t))
	assert.ErrorContains(t, err, "*Message is nil")
}
