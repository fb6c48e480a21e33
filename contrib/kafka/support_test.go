package kafka_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/millrace-go/millrace/contrib/internal/brokertest"
	"github.com/millrace-go/millrace/contrib/internal/fleet"
	"github.com/millrace-go/millrace/contrib/kafka"
	"github.com/millrace-go/millrace/delivery"
)

// patience is how long a test waits for what should happen at once.
const patience = time.Minute

var errBoom = errors.New("boom")

type records = delivery.Flow[*kafka.Record]

func TestMain(m *testing.M) { fleet.Main(m, runWorker) }

// A topic is a new one, with a group of the same name. It is on the cluster that
// KAFKA_BROKERS names, or else on a kfake cluster of its own.
type topic struct {
	t       testing.TB
	name    string
	brokers []string
	fake    *kfake.Cluster // nil on a real cluster
	client  *kgo.Client
	admin   *kadm.Client
}

func newTopic(t testing.TB, partitions int32) *topic {
	if brokers := os.Getenv("KAFKA_BROKERS"); brokers != "" {
		return createTopic(t, strings.Split(brokers, ","), partitions, nil)
	}
	return newFakeTopic(t, partitions, nil)
}

// newFakeTopic is for a test that controls the broker.
func newFakeTopic(t testing.TB, partitions int32, config map[string]*string) *topic {
	fake, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.GroupMinSessionTimeout(time.Second))
	require.NoError(t, err)
	t.Cleanup(fake.Close)
	created := createTopic(t, fake.ListenAddrs(), partitions, config)
	created.fake = fake
	return created
}

func createTopic(t testing.TB, brokers []string, partitions int32, config map[string]*string) *topic {
	tp := &topic{t: t, name: "millrace-test-" + rand.Text(), brokers: brokers}
	tp.client = tp.connect()
	tp.admin = kadm.NewClient(tp.client)
	_, err := tp.admin.CreateTopic(t.Context(), partitions, -1, config, tp.name)
	require.NoError(t, err)
	t.Cleanup(func() { _, _ = tp.admin.DeleteTopic(context.Background(), tp.name) })
	return tp
}

func (tp *topic) connect(config ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(config,
		kgo.SeedBrokers(tp.brokers...), kgo.DefaultProduceTopic(tp.name), kgo.RecordPartitioner(kgo.ManualPartitioner()))...)
	require.NoError(tp.t, err)
	tp.t.Cleanup(client.Close)
	return client
}

// config notices a rebalance quickly.
func config(brokers []string, more ...kgo.Opt) []kgo.Opt {
	return append([]kgo.Opt{kgo.SeedBrokers(brokers...), kgo.HeartbeatInterval(100 * time.Millisecond)}, more...)
}

func (tp *topic) consume(options ...kafka.Option) records {
	return kafka.Consume(config(tp.brokers), tp.name, []string{tp.name}, options...)
}

// numbered returns a record of 100 bytes, which compress to about half, as JSON does.
func numbered(n, key, partition int) *kgo.Record {
	value := fmt.Appendf(nil, "%048d%s%s", n, rand.Text(), rand.Text())
	return &kgo.Record{Partition: int32(partition), Key: strconv.AppendInt(nil, int64(key), 10), Value: value}
}

func numberOf(r *kafka.Record) int {
	n, err := strconv.Atoi(string(r.Value[:48]))
	if err != nil {
		panic(err)
	}
	return n
}

func keyOf(r *kafka.Record) string { return string(r.Key) }

// fill stores the numbers below count. The key is the number modulo keys, and picks the partition.
func (tp *topic) fill(count, keys, partitions int) {
	for chunk := range slices.Chunk(upTo(count), 5000) {
		batch := make([]*kgo.Record, len(chunk))
		for i, n := range chunk {
			batch[i] = numbered(n, n%keys, n%keys%partitions)
		}
		require.NoError(tp.t, tp.client.ProduceSync(tp.t.Context(), batch...).FirstErr())
	}
}

// committed returns the offsets of the partitions that have one.
func (tp *topic) committed() map[int32]int64 {
	response, err := tp.admin.FetchOffsets(tp.t.Context(), tp.name)
	if !errors.Is(err, kerr.GroupIDNotFound) {
		assert.NoError(tp.t, err)
	}
	offsets := map[int32]int64{}
	response.Each(func(o kadm.OffsetResponse) { offsets[o.Partition] = o.At })
	return offsets
}

func (tp *topic) await(what string, done func() bool) {
	tp.t.Helper()
	require.Eventually(tp.t, done, patience, 10*time.Millisecond, what)
}

// A consumer is a flow that runs in the background, and the numbers that it has finished.
type consumer struct {
	drain context.CancelFunc
	ended chan error

	mu      sync.Mutex
	numbers []int
}

func (tp *topic) start(f records) *consumer {
	stop, drain := context.WithCancel(context.Background())
	c, ctx := &consumer{drain: drain, ended: make(chan error, 1)}, bounded(tp.t)
	go func() {
		c.ended <- f.DrainOn(stop).ForEach(ctx, func(r *kafka.Record) error {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.numbers = append(c.numbers, numberOf(r))
			return nil
		})
	}()
	return c
}

func (c *consumer) finished() []int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.numbers)
}

func (c *consumer) stop() error {
	c.drain()
	return <-c.ended
}

// take drains f once it has finished count records, and returns all that it did finish.
func (tp *topic) take(f records, count int) []int {
	tp.t.Helper()
	c := tp.start(f)
	tp.await("the records", func() bool { return len(c.finished()) >= count || len(c.ended) > 0 })
	require.NoError(tp.t, c.stop())
	return c.finished()
}

// holding returns a call that waits for release on the records that held picks.
func holding(release <-chan struct{}, held func(*kafka.Record) bool) func(context.Context, *kafka.Record) (*kafka.Record, error) {
	return func(ctx context.Context, r *kafka.Record) (*kafka.Record, error) {
		if held(r) {
			select {
			case <-release:
			case <-ctx.Done():
			}
		}
		return r, ctx.Err()
	}
}

func bounded(t testing.TB) context.Context { return brokertest.Within(t, 2*patience) }

var upTo = brokertest.UpTo

func sorted(lists ...[]int) []int { return slices.Sorted(slices.Values(slices.Concat(lists...))) }

func ignore[T any](T) error { return nil }
