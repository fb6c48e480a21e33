package jetstream_test

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	natsjs "github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/contrib/jetstream"
	"github.com/millrace-go/millrace/delivery"
	"github.com/millrace-go/millrace/mono"
)

type deadLetter struct {
	number int
	why    error
}

func deadLetters() (jetstream.Option, <-chan deadLetter) {
	letters := make(chan deadLetter, 1000)
	return jetstream.OnFailure(func(_ context.Context, m *message, why error) error {
		letters <- deadLetter{numberOf(m), why}
		return nil
	}), letters
}

func TestAMessageThatFailsComesAgainAloneUntilItIsADeadLetter(t *testing.T) {
	b := parallelBroker(t, natsjs.ConsumerConfig{AckWait: time.Hour, MaxDeliver: 3}, 400)
	onFailure, letters := deadLetters()
	stop, drain := context.WithCancel(t.Context())
	defer drain()
	tries, total := map[int]int{}, 0
	require.NoError(t, b.consume(onFailure, jetstream.RedeliverAfter(time.Millisecond)).DrainOn(stop).Map(numberOf).ForEach(bounded(t), func(n int) error {
		if tries[n], total = tries[n]+1, total+1; total == 402 {
			drain()
		}
		return map[int]error{7: errBoom, 9: fmt.Errorf("%w: unreadable", jetstream.ErrPermanent)}[n]
	}))
	assert.Len(t, tries, 400)
	assert.Equal(t, 3, tries[7])
	require.Len(t, letters, 2)
	first, second := <-letters, <-letters
	assert.Equal(t, map[int]string{7: "boom", 9: "jetstream: permanent failure: unreadable"}, map[int]string{first.number: first.why.Error(), second.number: second.why.Error()})
	assert.EqualValues(t, 402, b.await(settled).Delivered.Consumer)
}

func TestWithoutMaxDeliverAMessageThatKeepsFailingIsADeadLetter(t *testing.T) {
	b := parallelBroker(t, patient, 1)
	stop, drain := context.WithCancel(t.Context())
	defer drain()
	tries := 0
	bury := jetstream.OnFailure(func(_ context.Context, _ *message, why error) error {
		assert.ErrorIs(t, why, errBoom)
		drain()
		return nil
	})
	require.NoError(t, b.consume(bury, jetstream.RedeliverAfter(time.Nanosecond)).DrainOn(stop).ForEach(bounded(t), func(*message) error {
		tries++
		return errBoom
	}))
	assert.Equal(t, 20, tries)
	b.await(settled)
}

func TestAHandlerThatNeverReturnsDoesNotHoldUpACancelledFlow(t *testing.T) {
	b := parallelBroker(t, natsjs.ConsumerConfig{AckWait: time.Hour, MaxDeliver: 1}, 50)
	ctx, cancel := context.WithCancel(bounded(t))
	defer cancel()
	var calls, live atomic.Int64
	stuck := jetstream.OnFailure(func(ctx context.Context, _ *message, _ error) error {
		if calls.Add(1); ctx.Err() == nil {
			live.Add(1)
		}
		<-ctx.Done()
		return context.Cause(ctx)
	})
	js := b.connect(natsjs.WithDefaultTimeout(2 * time.Second))
	err := jetstream.Consume(js, stream, consumer, stuck).Buffer(50).ForEach(ctx, func([]*message) error {
		cancel()
		return context.Canceled
	})
	assert.ErrorIs(t, err, millrace.ErrTimeout)
	assert.EqualValues(t, 50, calls.Load())
	assert.EqualValues(t, 1, live.Load())
}

func TestALastDeliveryThatTheHandlerRefusesToTheEndIsNamedAndStaysInTheStream(t *testing.T) {
	for name, c := range map[string]struct {
		retention natsjs.RetentionPolicy
		refuse    func() error
		calls     int64
	}{
		"limits":     {natsjs.LimitsPolicy, func() error { return errBoom }, 6},
		"interest":   {natsjs.InterestPolicy, func() error { return errBoom }, 6},
		"work queue": {natsjs.WorkQueuePolicy, func() error { return errBoom }, 6},
		"panic":      {natsjs.LimitsPolicy, func() error { panic(errBoom) }, 3},
	} {
		t.Run(name, func(t *testing.T) {
			b := parallelBroker(t, patient, 0)
			require.NoError(t, b.js.DeleteStream(t.Context(), stream))
			jobs, err := b.js.CreateStream(t.Context(), natsjs.StreamConfig{Name: stream, Subjects: []string{subject}, Retention: c.retention})
			require.NoError(t, err)
			b.createConsumer(natsjs.ConsumerConfig{AckWait: time.Second, MaxDeliver: 1})
			b.fill(3)

			var calls atomic.Int64
			stop, drain := context.WithCancel(t.Context())
			defer drain()
			refuse := jetstream.OnFailure(func(context.Context, *message, error) error {
				calls.Add(1)
				drain()
				return c.refuse()
			})
			err = b.consume(refuse, jetstream.RedeliverAfter(time.Hour)).DrainOn(stop).Buffer(3).ForEach(bounded(t), func([]*message) error { return assert.AnError })
			assert.ErrorIs(t, err, errBoom)
			assert.ErrorContains(t, err, `stream "JOBS": OnFailure did not take the messages with the sequences [1 2 3], and they will not be delivered again`)
			assert.Equal(t, c.calls, calls.Load())

			b.await(settled)
			kept, err := jobs.GetMsg(t.Context(), 1)
			require.NoError(t, err)
			assert.Equal(t, "0", string(kept.Data))
		})
	}
}

func TestTheServersNoticeDoesNotRepeatACallOfTheHandler(t *testing.T) {
	b := parallelBroker(t, natsjs.ConsumerConfig{AckWait: 200 * time.Millisecond, MaxDeliver: 1}, 1)
	notices, err := b.js.Conn().SubscribeSync("$JS.EVENT.ADVISORY.CONSUMER.MAX_DELIVERIES.>")
	require.NoError(t, err)
	var calls atomic.Int64
	slow := jetstream.OnFailure(func(context.Context, *message, error) error {
		if calls.Add(1) == 1 {
			_, err := notices.NextMsg(patience)
			assert.NoError(t, err)
		}
		return errBoom
	})
	err = holdUntil(b.consume(slow, jetstream.MaxHold(time.Millisecond)), nil, 2).ForEach(bounded(t), ignore)
	assert.ErrorIs(t, err, errBoom)
	assert.EqualValues(t, 1, calls.Load())
}

func TestTheNextRunHearsOfALastDeliveryThatTheHandlerRefused(t *testing.T) {
	b := parallelBroker(t, natsjs.ConsumerConfig{AckWait: time.Hour, MaxDeliver: 1}, 1)
	refuse := jetstream.OnFailure(func(context.Context, *message, error) error { return errBoom })
	require.ErrorIs(t, b.consume(refuse).ForEach(bounded(t), func(*message) error { panic(assert.AnError) }), errBoom)

	stop, drain := context.WithCancel(t.Context())
	defer drain()
	bury := jetstream.OnFailure(func(_ context.Context, m *message, why error) error {
		assert.Equal(t, 0, numberOf(m))
		assert.ErrorIs(t, why, delivery.ErrUnfinished)
		drain()
		return nil
	})
	ctx, done := bounded(t), make(chan error, 1)
	b.await(func(info *natsjs.ConsumerInfo) bool { return !fetching(info) })
	go func() { done <- b.consume(bury).DrainOn(stop).ForEach(ctx, ignore) }()
	b.await(fetching)
	_, err := b.js.UpdateConsumer(ctx, stream, natsjs.ConsumerConfig{Durable: consumer, AckWait: time.Millisecond, MaxDeliver: 1})
	require.NoError(t, err)
	assert.NoError(t, <-done)
}

func TestTheDelayGrowsAsPromised(t *testing.T) {
	const ms = time.Millisecond
	after := []jetstream.Option{jetstream.RedeliverAfter(100 * ms)}
	for name, c := range map[string]struct {
		config  natsjs.ConsumerConfig
		options []jetstream.Option
		want    []time.Duration
	}{
		"by default":         {patient, nil, []time.Duration{time.Second}},
		"doubling":           {patient, after, []time.Duration{100 * ms, 200 * ms, 400 * ms}},
		"by BackOff":         {natsjs.ConsumerConfig{BackOff: []time.Duration{500 * ms, 900 * ms}}, nil, []time.Duration{500 * ms, 900 * ms, 900 * ms}},
		"under long BackOff": {natsjs.ConsumerConfig{BackOff: []time.Duration{time.Minute, time.Hour}}, after, []time.Duration{100 * ms, 200 * ms, 400 * ms}},
		"over short BackOff": {natsjs.ConsumerConfig{BackOff: []time.Duration{time.Hour, time.Minute}}, after, []time.Duration{100 * ms, 200 * ms, 400 * ms}},
	} {
		t.Run(name, func(t *testing.T) {
			b := parallelBroker(t, c.config, 1)
			var seen []time.Time
			// A delay that is far too long outlasts the test's patience.
			numbers(t, b.consume(c.options...).TryMap(func(_ context.Context, m *message) (*message, error) {
				if seen = append(seen, time.Now()); len(seen) <= len(c.want) {
					return nil, errBoom
				}
				return m, nil
			}), 1)()
			for i, want := range c.want {
				assert.GreaterOrEqual(t, seen[i+1].Sub(seen[i]), want)
			}
		})
	}
}

func TestMessagesThatWereNeverTriedDoNotRunOutUnnoticed(t *testing.T) {
	b := parallelBroker(t, natsjs.ConsumerConfig{AckWait: time.Hour, MaxDeliver: 3}, 400)
	onFailure, letters := deadLetters()
	for range 3 {
		err := b.consume(onFailure).Buffer(400).ForEach(bounded(t), func([]*message) error { panic(errBoom) })
		require.ErrorIs(t, err, errBoom)
	}
	require.Len(t, letters, 400)
	assert.ErrorIs(t, (<-letters).why, delivery.ErrUnfinished)
	b.await(settled)
}

func TestAMessageThatFailsTheFlowUsesUpNoDeliveryOfTheOthers(t *testing.T) {
	const count, bad = 100, 7
	check := func(m *message) *message {
		if numberOf(m) == bad {
			panic(errBoom)
		}
		return m
	}
	call := func(_ context.Context, m *message) (*message, error) { return check(m), nil }
	permanent := func(_ context.Context, m *message) (*message, error) {
		return m, map[int]error{bad: jetstream.ErrPermanent}[numberOf(m)]
	}
	for name, stage := range map[string]func(messages) messages{
		"ForEach":  func(f messages) messages { return f },
		"Map":      func(f messages) messages { return f.Map(check) },
		"Filter":   func(f messages) messages { return f.Filter(func(m *message) bool { return check(m) != nil }) },
		"DoOnNext": func(f messages) messages { return f.DoOnNext(func(m *message) { check(m) }) },
		"MapAsync": func(f messages) messages { return f.MapAsync(call, 4) },
		"a key": func(f messages) messages {
			return f.MapAsyncByKey(check, func(_ context.Context, m *message) (*message, error) {
				assert.NotEqual(t, bad, numberOf(m))
				return m, nil
			}, 4)
		},
		"FlatMap": func(f messages) messages {
			return f.FlatMap(func(m *message) mono.Mono[*message] { return mono.Just(check(m)) }, 4)
		},
		"an inner stream": func(f messages) messages {
			return f.FlatMap(func(m *message) mono.Mono[*message] { return mono.Just(m).TryMap(call) }, 4)
		},
		"the handler": func(f messages) messages { return f.TryMap(permanent) },
	} {
		t.Run(name, func(t *testing.T) {
			b := parallelBroker(t, natsjs.ConsumerConfig{AckWait: time.Hour, MaxDeliver: 2}, count)
			refuse := jetstream.OnFailure(func(_ context.Context, m *message, _ error) error {
				assert.Equal(t, bad, numberOf(m))
				return errBoom
			})
			var finished []int
			// The first stage has all the messages fetched at once.
			err := stage(b.consume(refuse).MapAsync(work, count)).ForEach(bounded(t), func(m *message) error {
				finished = append(finished, numberOf(check(m)))
				return nil
			})
			assert.ErrorIs(t, err, errBoom)
			assert.Len(t, finished, count-1)
			assert.Equal(t, []int{bad}, b.first(1))
			assert.EqualValues(t, count+1, b.await(settled).Delivered.Consumer)
		})
	}
}

func TestAFlowThatEndsUsesUpOneDeliveryOfWhatItHolds(t *testing.T) {
	const runs, count = 30, 100
	b := parallelBroker(t, patient, count)
	for range runs {
		err := b.consume().Buffer(count).ForEach(bounded(t), func([]*message) error { panic(errBoom) })
		require.ErrorIs(t, err, errBoom)
	}
	assert.EqualValues(t, runs*count, b.await(func(*natsjs.ConsumerInfo) bool { return true }).Delivered.Consumer)
}

func TestTheLastDeliveryOfAProcessThatDiedIsADeadLetter(t *testing.T) {
	b := parallelBroker(t, natsjs.ConsumerConfig{AckWait: time.Second, MaxDeliver: 1}, 0)
	onFailure, letters := deadLetters()
	release := make(chan struct{})
	wait := numbers(t, holdUntil(b.consume(onFailure), release, 1), 1)
	b.await(fetching)
	b.fill(3)
	silent, err := b.js.Consumer(t.Context(), stream, consumer)
	require.NoError(t, err)
	_, err = silent.Next()
	require.NoError(t, err)

	select {
	case letter := <-letters:
		assert.Positive(t, letter.number)
		assert.ErrorIs(t, letter.why, delivery.ErrUnfinished)
	case <-bounded(t).Done():
		t.Error("no dead letter")
	}
	close(release)
	wait()
}

// captureLog is for a test that is not parallel.
func captureLog(t *testing.T) fmt.Stringer {
	log, before := new(strings.Builder), slog.Default()
	t.Cleanup(func() { slog.SetDefault(before) })
	slog.SetDefault(slog.New(slog.NewTextHandler(log, nil)))
	return log
}

func TestWithNeitherHandlerNorMaxDeliverAMessageThatKeepsFailingIsReportedAndKept(t *testing.T) {
	log, b := captureLog(t), newBroker(t, patient)
	b.fill(1)
	tries := 0
	numbers(t, b.consume(jetstream.RedeliverAfter(time.Nanosecond)).TryMap(func(_ context.Context, m *message) (*message, error) {
		if tries++; tries <= 21 {
			return nil, errBoom
		}
		return m, nil
	}), 1)()
	assert.Equal(t, 2, strings.Count(log.String(), `level=ERROR msg="jetstream: a message keeps failing`))
}

func TestWithoutAHandlerADeadLetterIsLogged(t *testing.T) {
	log := captureLog(t)
	b := newBroker(t, natsjs.ConsumerConfig{MaxDeliver: 1})
	b.fill(2)
	numbers(t, b.consume().TryMap(func(_ context.Context, m *message) (*message, error) {
		return m, map[int]error{0: errBoom}[numberOf(m)]
	}), 1)()
	assert.Contains(t, log.String(), `level=ERROR msg="jetstream: giving up on a message" stream=JOBS consumer=workers sequence=1 deliveries=1 error=boom`)
}
