package jetstream_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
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
	"github.com/millrace-go/millrace/delivery"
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
	wait := numbers(t, b.consume(), 1201)
	b.await(settled) // no ack waits for the next message, or for the end
	b.fill(1)
	assert.Equal(t, append(upTo(1200), 0), wait())
	assert.EqualValues(t, 1201, b.await(settled).Delivered.Consumer)
}

func TestTheFirstFetchIsTheDemand(t *testing.T) {
	for name, c := range map[string]struct {
		config  natsjs.ConsumerConfig
		options []jetstream.Option
		want    int
	}{
		"concurrency":     {want: 7},
		"MaxFetch":        {options: []jetstream.Option{jetstream.MaxFetch(5)}, want: 5},
		"MaxRequestBatch": {config: natsjs.ConsumerConfig{MaxRequestBatch: 3, MaxRequestExpires: 200 * time.Millisecond}, want: 3},
	} {
		t.Run(name, func(t *testing.T) {
			b := parallelBroker(t, c.config, 30)
			requests, err := b.js.Conn().SubscribeSync(pulls)
			require.NoError(t, err)
			assert.Equal(t, upTo(30), numbers(t, b.consume(c.options...).MapAsync(work, 7), 30)())

			request, err := requests.NextMsg(patience)
			require.NoError(t, err)
			var fetch struct{ Batch int }
			require.NoError(t, json.Unmarshal(request.Data, &fetch))
			assert.Equal(t, c.want, fetch.Batch)
		})
	}
}

func TestSlowWorkIsLeftForOtherProcesses(t *testing.T) {
	b := parallelBroker(t, patient, 200)
	slow := b.consume().MapAsync(func(_ context.Context, m *message) (*message, error) {
		time.Sleep(50 * time.Millisecond)
		return m, nil
	}, 2)
	finished := numbers(t, slow, 10)()
	assert.Less(t, int(b.await(func(*natsjs.ConsumerInfo) bool { return true }).Delivered.Stream), len(finished)+10)
}

func TestWhatIsDroppedOnPurposeIsAcked(t *testing.T) {
	const count = 2500 // well past MaxAckPending
	isLast := func(m *message) bool { return numberOf(m) == count-1 }
	for name, pipeline := range map[string]func(messages) messages{
		"Filter": func(in messages) messages { return in.Filter(isLast) },
		"empty inner": func(in messages) messages {
			return in.ConcatMap(func(m *message) mono.Mono[*message] { return mono.JustOrEmpty(m, isLast(m)) })
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := parallelBroker(t, patient, count)
			assert.Equal(t, []int{count - 1}, numbers(t, pipeline(b.consume()), 1)())
			assert.EqualValues(t, count, b.await(settled).Delivered.Consumer)
		})
	}
}

func TestABatchDoesNotWaitForMoreThanTheServerWillSend(t *testing.T) {
	b := parallelBroker(t, natsjs.ConsumerConfig{AckWait: time.Hour, MaxAckPending: 10}, 10)
	batches, err := take(bounded(t), b.consume().Map(numberOf).Buffer(100), 1)
	require.NoError(t, err)
	assert.Equal(t, [][]int{upTo(10)}, batches)
}

func TestABatchDoesNotWaitForRoomThatOtherProcessesHold(t *testing.T) {
	for name, batched := range map[string]func(delivery.Flow[int]) delivery.Flow[[]int]{
		"Buffer":        func(f delivery.Flow[int]) delivery.Flow[[]int] { return f.Buffer(8) },
		"BufferTimeout": func(f delivery.Flow[int]) delivery.Flow[[]int] { return f.BufferTimeout(8, time.Hour) },
	} {
		t.Run(name, func(t *testing.T) {
			b := parallelBroker(t, natsjs.ConsumerConfig{AckWait: time.Hour, MaxAckPending: 10}, 11)
			rival, err := b.js.Consumer(t.Context(), stream, consumer)
			require.NoError(t, err)
			for range 5 {
				_, err := rival.Next()
				require.NoError(t, err)
			}
			batches, err := take(bounded(t), batched(b.consume().Map(numberOf)), 1)
			require.NoError(t, err)
			assert.Equal(t, upTo(10)[5:], batches[0])
		})
	}
}

func TestAMessageIsNotRedeliveredWhileItIsRetried(t *testing.T) {
	b := parallelBroker(t, patient, 1)
	attempts := 0
	charge := func(_ context.Context, m *message) (*message, error) {
		if attempts++; attempts < 3 {
			return nil, errBoom
		}
		return m, nil
	}
	numbers(t, b.consume(jetstream.RedeliverAfter(time.Millisecond)).ConcatMap(func(m *message) mono.Mono[*message] {
		return mono.Just(m).DelayElement(30 * time.Millisecond).TryMap(charge).Retry(2)
	}), 1)()
	assert.EqualValues(t, 1, b.await(settled).Delivered.Consumer)
}

func TestEveryEndingHandsBackWhatIsLeft(t *testing.T) {
	for name, c := range map[string]struct {
		end  func(cancel context.CancelFunc) error
		want error
	}{
		"error":  {func(context.CancelFunc) error { return jetstream.ErrPermanent }, errBoom},
		"panic":  {func(context.CancelFunc) error { panic(errBoom) }, errBoom},
		"cancel": {func(cancel context.CancelFunc) error { cancel(); return context.Canceled }, context.Canceled},
	} {
		t.Run(name, func(t *testing.T) {
			b := parallelBroker(t, patient, 50)
			ctx, cancel := context.WithCancel(bounded(t))
			defer cancel()
			refuse := func(context.Context, *message, error) error { return errBoom }
			done, err := take(ctx, b.consume(jetstream.OnFailure(refuse)).Map(numberOf).TryMap(func(_ context.Context, n int) (int, error) {
				if n == 20 {
					return 0, c.end(cancel)
				}
				return n, nil
			}), 50)
			assert.ErrorIs(t, err, c.want)
			assert.Equal(t, upTo(20), done[:20])
			assert.NotContains(t, done, 20)
			assert.ElementsMatch(t, upTo(50), append(done, b.first(50-len(done))...))
			b.await(settled)
		})
	}
}

func TestADrainFinishesAllThatWasDelivered(t *testing.T) {
	const count = 3000
	for name, pipeline := range map[string]func(messages) messages{
		"no stage": func(in messages) messages { return in },
		"MapAsync": func(in messages) messages { return in.MapAsync(work, 4) },
	} {
		for _, maxDeliver := range []int{1, -1} {
			t.Run(fmt.Sprint(name, ", MaxDeliver ", maxDeliver), func(t *testing.T) {
				b := parallelBroker(t, natsjs.ConsumerConfig{AckWait: time.Hour, MaxDeliver: maxDeliver}, count)
				var seen []int
				for len(seen) < count {
					seen = append(seen, numbers(t, pipeline(b.consume()), min(200, count-len(seen)))()...)
					require.Equal(t, upTo(len(seen)), seen)
				}
				b.await(settled)
			})
		}
	}
}

func TestASlowFlowWithNoStageFetchesLittleAhead(t *testing.T) {
	b := parallelBroker(t, patient, 1000)
	stop, drain := context.WithCancel(t.Context())
	defer drain()
	taken := 0
	require.NoError(t, b.consume().DrainOn(stop).ForEach(bounded(t), func(*jetstream.Message) error {
		time.Sleep(50 * time.Millisecond) // the work
		if taken++; taken == 3 {
			drain()
		}
		return nil
	}))
	assert.Less(t, taken, 100)
}

func TestAFlowThatIsDrainedFromTheStartFetchesNothing(t *testing.T) {
	b := parallelBroker(t, patient, 10)
	stop, drain := context.WithCancel(t.Context())
	drain()
	require.NoError(t, b.consume().DrainOn(stop).DrainOn(t.Context()).ForEach(bounded(t), ignore))
	assert.Zero(t, b.await(func(*natsjs.ConsumerInfo) bool { return true }).Delivered.Consumer)
}

func TestSlowWorkIsNotRedeliveredEvenWhileDraining(t *testing.T) {
	b := parallelBroker(t, natsjs.ConsumerConfig{AckWait: 2 * time.Second}, 1)
	rival, err := b.js.Consumer(t.Context(), stream, consumer)
	require.NoError(t, err)
	stop, drain := context.WithCancel(t.Context())
	defer drain()
	require.NoError(t, b.consume().DrainOn(stop).MapAsync(func(_ context.Context, m *message) (*message, error) {
		drain()
		_, err := rival.Next(natsjs.FetchMaxWait(3 * time.Second))
		assert.ErrorIs(t, err, nats.ErrTimeout)
		return m, nil
	}, 1).ForEach(bounded(t), ignore))
	assert.EqualValues(t, 1, b.await(settled).Delivered.Consumer)
}

func TestAMessageHeldTooLongIsHandedBack(t *testing.T) {
	b := parallelBroker(t, natsjs.ConsumerConfig{AckWait: 400 * time.Millisecond}, 1)
	ctx, cancel := context.WithCancelCause(bounded(t))
	defer cancel(nil)
	err := b.consume(jetstream.MaxHold(time.Millisecond)).FlatMap(func(m *message) mono.Mono[*message] {
		if !isFirstDelivery(m) {
			cancel(errBoom)
		}
		return mono.Never[*message]()
	}, 2).ForEach(ctx, ignore)
	assert.ErrorIs(t, err, errBoom)
}

func TestAnIdleConsumerOutlastsARestart(t *testing.T) {
	b := parallelBroker(t, patient, 0)
	wait := numbers(t, b.consume(), 3)
	b.await(fetching)
	b.stop()
	b.start()
	b.await(fetching)
	b.fill(3)
	assert.Equal(t, upTo(3), wait())
}

func TestAnIdleConsumerRenewsItsPulls(t *testing.T) {
	b := parallelBroker(t, natsjs.ConsumerConfig{MaxRequestExpires: 50 * time.Millisecond}, 0)
	requests, err := b.js.Conn().SubscribeSync("$JS.API.CONSUMER.MSG.NEXT.>")
	require.NoError(t, err)
	wait := numbers(t, b.consume(), 1)
	for range 3 {
		_, err := requests.NextMsg(patience)
		require.NoError(t, err)
	}
	b.fill(1)
	assert.Equal(t, upTo(1), wait())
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
	_, err = take(bounded(t), jetstream.Consume(lossy, stream, consumer), 1)
	assert.NoError(t, err)
	assert.True(t, lost.Load())
}

func TestConsumeFollowsTheDomainOrPrefix(t *testing.T) {
	b := parallelBroker(t, patient, 0)
	inDomain, err := natsjs.NewWithDomain(b.js.Conn(), domain)
	require.NoError(t, err)
	byPrefix, err := natsjs.NewWithAPIPrefix(b.js.Conn(), "$JS."+domain+".API")
	require.NoError(t, err)
	for _, js := range []natsjs.JetStream{inDomain, byPrefix} {
		b.fill(1)
		assert.Equal(t, upTo(1), numbers(t, jetstream.Consume(js, stream, consumer), 1)())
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
			err := b.consume().DoOnNext(func(*message) { c.lose(b) }).ForEach(bounded(t), ignore)
			assert.ErrorIs(t, err, c.want)
			assert.ErrorContains(t, err, `consumer "workers" of stream "JOBS"`)
		})
	}
}

func TestAMessageExposesItsHeaders(t *testing.T) {
	b := parallelBroker(t, patient, 0)
	_, err := b.js.PublishMsg(t.Context(), &nats.Msg{Subject: subject, Header: nats.Header{"tenant": {"a", "b"}}})
	require.NoError(t, err)
	got, err := take(bounded(t), b.consume(), 1)
	require.NoError(t, err)
	m := got[0]
	assert.Equal(t, subject, m.Subject())
	assert.Equal(t, "a", m.Header("tenant"))
	assert.Equal(t, []string{"a", "b"}, m.Headers()["tenant"])
}

func TestConsumeNamesBadInput(t *testing.T) {
	b := parallelBroker(t, patient, 1)
	_, err := b.js.CreateConsumer(t.Context(), stream, natsjs.ConsumerConfig{Durable: "all", AckPolicy: natsjs.AckAllPolicy})
	require.NoError(t, err)
	for want, bad := range map[string]messages{
		"MaxFetch is 0":        b.consume(jetstream.MaxFetch(0)),
		"RedeliverAfter is 0s": b.consume(jetstream.RedeliverAfter(0)),
		"MaxHold is -1s":       b.consume(jetstream.MaxHold(-time.Second)),
		"zero Option":          b.consume(jetstream.Option{}),
		"got nil":              jetstream.Consume(nil, stream, consumer),
		"stop is nil":          b.consume().DrainOn(nil), //nolint:staticcheck // the bad argument
		"needs a handler":      b.consume(jetstream.OnFailure(nil)),
		"AckAll":               jetstream.Consume(b.js, stream, "all"),
	} {
		err := bad.ForEach(bounded(t), ignore)
		assert.ErrorIs(t, err, millrace.ErrInvalidArgument)
		assert.ErrorContains(t, err, want)
	}

	err = jetstream.Consume(b.js, stream, "absent").ForEach(bounded(t), ignore)
	assert.ErrorIs(t, err, natsjs.ErrConsumerNotFound)
}
