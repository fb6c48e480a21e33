package kafka_test

import (
	"context"
	"maps"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"go.opentelemetry.io/otel/propagation"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/contrib/kafka"
	"github.com/millrace-go/millrace/contrib/otel"
	"github.com/millrace-go/millrace/resilience"
)

func filledTopic(t *testing.T, count, keys, partitions int) *topic {
	t.Parallel()
	tp := newTopic(t, int32(partitions))
	tp.fill(count, keys, partitions)
	return tp
}

func TestOnePartitionRunsConcurrentlyAndInOrderForEachKey(t *testing.T) {
	tp := filledTopic(t, 2000, 50, 1)
	var started atomic.Int64
	together := make(chan struct{})
	numbers := tp.take(tp.consume().MapAsyncByKey(keyOf, holding(together, func(*kafka.Record) bool {
		if started.Add(1) == 32 {
			close(together)
		}
		return true
	}), 32), 2000)

	latest := map[int]int{}
	for _, n := range numbers {
		require.GreaterOrEqual(t, n, latest[n%50])
		latest[n%50] = n
	}
	assert.Equal(t, upTo(2000), sorted(numbers))
	assert.Equal(t, map[int32]int64{0: 2000}, tp.committed())
}

func TestLongRunsOfOneKeyDoNotMakeTheCallsSerial(t *testing.T) {
	tp := filledTopic(t, 6000, 3, 3)
	var started atomic.Int64
	together := make(chan struct{})
	tp.take(tp.consume().MapAsyncByKey(keyOf, holding(together, func(*kafka.Record) bool {
		if started.Add(1) == 3 {
			close(together)
		}
		return true
	}), 8), 6000)
}

func TestACommitNeverPassesAnUnfinishedRecord(t *testing.T) {
	tp := filledTopic(t, 100, 100, 1)
	release := make(chan struct{})
	f := tp.consume(kafka.Window(20))
	c := tp.start(f.MapAsyncUnordered(holding(release, func(r *kafka.Record) bool { return numberOf(r) == 7 }), 4))
	tp.await("a full window", func() bool { return tp.committed()[0] == 7 && len(c.finished()) == 7+19 && f.Lag() == 20 })
	close(release)
	tp.await("the rest", func() bool { return tp.committed()[0] == 100 })
	require.NoError(t, c.stop())
}

func TestAStuckPartitionIsPausedAndHoldsUpNoOther(t *testing.T) {
	const count = 36_000
	for name, c := range map[string]struct {
		keys   int
		stuck  func(*kafka.Record) bool
		parses bool // in a stage before the one that is stuck
	}{
		"on one record":                 {999, func(r *kafka.Record) bool { return numberOf(r) == 0 }, false},
		"on its key":                    {3, func(r *kafka.Record) bool { return r.Partition == 0 }, false},
		"on every key of a later stage": {999, func(r *kafka.Record) bool { return r.Partition == 0 }, true},
	} {
		t.Run(name, func(t *testing.T) {
			tp := filledTopic(t, count, c.keys, 3)
			release, fetched := make(chan struct{}), new(fetchCounter)
			small := config(tp.brokers, kgo.FetchMaxPartitionBytes(1), kgo.WithHooks(fetched))
			f := kafka.Consume(small, tp.name, []string{tp.name}, kafka.Window(1000))
			if c.parses {
				f = f.MapAsync(holding(nil, func(*kafka.Record) bool { return false }), 32)
			}
			member := tp.start(f.MapAsyncByKey(keyOf, holding(release, c.stuck), 16))
			tp.await("the other partitions", func() bool { return maps.Equal(tp.committed(), map[int32]int64{1: count / 3, 2: count / 3}) })
			assert.Less(t, fetched.Load(), int64(count/3))
			close(release)
			tp.await("the stuck partition", func() bool { return len(member.finished()) == count })
			require.NoError(t, member.stop())
		})
	}
}

// A fetchCounter counts the records of partition 0 that polls have returned.
type fetchCounter struct{ atomic.Int64 }

func (c *fetchCounter) OnFetchRecordUnbuffered(r *kgo.Record, polled bool) {
	if polled && r.Partition == 0 {
		c.Add(1)
	}
}

func TestABatchDoesNotWaitForAPartitionThatWaitsForIt(t *testing.T) {
	tp := filledTopic(t, 30, 1, 1)
	kept := tp.consume(kafka.Window(10)).Filter(func(r *kafka.Record) bool { return numberOf(r)%5 == 0 })
	assert.Equal(t, []int{0, 10, 20}, tp.take(kept.Buffer(100).Map(func(batch []*kafka.Record) *kafka.Record { return batch[0] }), 3))
}

func TestAFailureCommitsWhatCameBeforeItOrGoesToTheHandler(t *testing.T) {
	tp := filledTopic(t, 10, 1, 1)
	failAt5 := func(_ context.Context, r *kafka.Record) (*kafka.Record, error) {
		return r, map[int]error{5: errBoom}[numberOf(r)]
	}
	assert.ErrorIs(t, tp.consume().TryMap(failAt5).ForEach(bounded(t), ignore), errBoom)
	assert.Equal(t, map[int32]int64{0: 5}, tp.committed())

	var buried []int
	handled := tp.consume(kafka.OnFailure(func(_ context.Context, r *kafka.Record, _ error) error {
		buried = append(buried, numberOf(r))
		return nil
	}))
	assert.Equal(t, []int{6, 7, 8, 9}, tp.take(handled.TryMap(failAt5), 4))
	assert.Equal(t, []int{5}, buried)
	assert.Equal(t, map[int32]int64{0: 10}, tp.committed())
}

func TestARecordWhoseWorkIsRefusedIsLeftForTheNextRun(t *testing.T) {
	tp := filledTopic(t, 10, 1, 1)
	f := tp.consume(kafka.OnFailure(func(_ context.Context, r *kafka.Record, err error) error {
		t.Errorf("%d is a dead letter: %v", numberOf(r), err)
		return nil
	}))
	err := f.ForEach(bounded(t), func(r *kafka.Record) error { return map[int]error{5: resilience.ErrOpen}[numberOf(r)] })
	assert.ErrorIs(t, err, resilience.ErrOpen)
	assert.Equal(t, upTo(10)[5:], tp.take(f, 5))
}

func TestCommitsPassAbortedRecordsAndMarkers(t *testing.T) {
	t.Parallel()
	tp := newTopic(t, 1)
	producer := tp.connect(kgo.TransactionalID(tp.name))
	for n, end := range []kgo.TransactionEndTry{kgo.TryCommit, kgo.TryAbort, kgo.TryCommit, kgo.TryAbort} {
		require.NoError(t, producer.BeginTransaction())
		require.NoError(t, producer.ProduceSync(t.Context(), numbered(n, 0, 0)).FirstErr())
		require.NoError(t, producer.EndTransaction(t.Context(), end))
	}
	c := tp.start(tp.consume())
	tp.await("the end of the log", func() bool { return tp.committed()[0] == 8 })
	require.NoError(t, c.stop())
	assert.Equal(t, []int{0, 2}, c.finished())
}

func TestCommitsPassTheGapsOfCompaction(t *testing.T) {
	t.Parallel()
	tp := newFakeTopic(t, 1, map[string]*string{"cleanup.policy": new("compact")})
	for n, key := range []int{0, 1, 1, 1, 2, 2, 3} {
		require.NoError(t, tp.client.ProduceSync(t.Context(), numbered(n, key, 0)).FirstErr())
	}
	tp.fake.Compact()
	assert.Equal(t, []int{0, 3, 5, 6}, tp.take(tp.consume(kafka.Window(2)), 4))
	assert.Equal(t, map[int32]int64{0: 7}, tp.committed())
}

func TestARefusedCommitFailsTheFlowUnlessARebalanceCausedIt(t *testing.T) {
	for refusal, want := range map[*kerr.Error]error{kerr.GroupAuthorizationFailed: kerr.GroupAuthorizationFailed, kerr.RebalanceInProgress: nil} {
		t.Run(refusal.Message, func(t *testing.T) {
			t.Parallel()
			tp := newFakeTopic(t, 1, nil)
			tp.fill(3, 1, 1)
			var once sync.Once
			refused := make(chan struct{})
			tp.fake.ControlKey(kmsg.OffsetCommit.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
				defer once.Do(func() { close(refused) })
				commit, _ := request.(*kmsg.OffsetCommitRequest)
				return &kmsg.OffsetCommitResponse{Version: commit.Version, Topics: []kmsg.OffsetCommitResponseTopic{{
					Topic: tp.name, TopicID: commit.Topics[0].TopicID, Partitions: []kmsg.OffsetCommitResponseTopicPartition{{ErrorCode: refusal.Code}},
				}}}, nil, true
			})
			c := tp.start(tp.consume())
			if <-refused; want == nil {
				c.drain()
			}
			assert.ErrorIs(t, <-c.ended, want)
			assert.Equal(t, map[int32]int64{0: 3}, tp.committed())
		})
	}
}

func TestACallContinuesTheTraceOfItsRecord(t *testing.T) {
	const traceID = "0123456789abcdef0123456789abcdef"
	tp := filledTopic(t, 0, 1, 1)
	traced := numbered(0, 0, 0)
	traced.Headers = []kgo.RecordHeader{{Key: "traceparent", Value: []byte("00-" + traceID + "-0123456789abcdef-01")}}
	require.NoError(t, tp.client.ProduceSync(t.Context(), traced).FirstErr())
	telemetry, err := otel.New(otel.TracerProvider(sdktrace.NewTracerProvider()), otel.Propagator(propagation.TraceContext{}), otel.ElementHeaders((*kafka.Record).HeaderMap))
	require.NoError(t, err)
	defer telemetry.Close()

	var seen string
	err = tp.consume().Map(numberOf).MapAsync(func(ctx context.Context, _ int) (int, error) {
		seen = trace.SpanContextFromContext(ctx).TraceID().String()
		return 0, errBoom
	}, 1).Name("jobs").ForEach(telemetry.Watch(bounded(t)), ignore)
	assert.ErrorIs(t, err, errBoom)
	assert.Equal(t, traceID, seen)
}

func TestConsumeNamesBadInput(t *testing.T) {
	tp := filledTopic(t, 0, 1, 1)
	for want, bad := range map[string]records{
		"group is empty":       kafka.Consume(config(tp.brokers), "", []string{tp.name}),
		"topics is []":         kafka.Consume(config(tp.brokers), tp.name, nil),
		"Window is 0":          tp.consume(kafka.Window(0)),
		"OnFailure is nil":     tp.consume(kafka.OnFailure(nil)),
		"the zero Option":      tp.consume(kafka.Option{}),
		"BlockRebalanceOnPoll": kafka.Consume(config(tp.brokers, kgo.BlockRebalanceOnPoll()), tp.name, []string{tp.name}),
	} {
		err := bad.ForEach(bounded(t), ignore)
		assert.ErrorIs(t, err, millrace.ErrInvalidArgument)
		assert.ErrorContains(t, err, want)
	}
	err := kafka.Consume(config(tp.brokers), tp.name, []string{tp.name + "-absent"}).ForEach(bounded(t), ignore)
	assert.ErrorIs(t, err, kerr.UnknownTopicOrPartition)
	assert.ErrorContains(t, err, "-absent")
	assert.ErrorContains(t, kafka.Consume(config(tp.brokers, kgo.FetchMaxWait(time.Nanosecond)), tp.name, []string{tp.name}).ForEach(bounded(t), ignore), "wait")
}
