package kafka_test

import (
	"context"
	"crypto/rand"
	"runtime"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/millrace-go/millrace/contrib/internal/brokertest"
	"github.com/millrace-go/millrace/contrib/kafka"
)

const (
	benchPartitions = 3
	benchKeys       = 1000
	callTime        = 5 * time.Millisecond
)

// A meter times a new group from when it starts until it has seen count records, and sums their offsets.
type meter struct {
	stop      context.Context
	done      context.CancelFunc
	start     time.Time
	took      time.Duration
	count     int64
	seen, sum int64
}

func (m *meter) see(r *kgo.Record) {
	if m.seen++; m.seen <= m.count {
		m.sum += r.Offset
	}
	if m.seen == m.count {
		m.took = time.Since(m.start)
		m.done()
	}
}

func measure(count int, run func(*meter)) *meter {
	runtime.GC()
	m := &meter{start: time.Now(), count: int64(count)}
	m.stop, m.done = context.WithCancel(context.Background())
	run(m)
	return m
}

func (m *meter) rate() float64 { return float64(m.count) / m.took.Seconds() }

func (tp *topic) newGroup(m *meter) records {
	return kafka.Consume(config(tp.brokers), rand.Text(), []string{tp.name}).DrainOn(m.stop)
}

// pollLoop gives handle each fetch of a new group, which commits by itself. Its fetches have the size of the flow's.
func (tp *topic) pollLoop(m *meter, handle func(kgo.Fetches)) {
	client, err := kgo.NewClient(config(tp.brokers, kgo.ConsumerGroup(rand.Text()), kgo.ConsumeTopics(tp.name), kgo.FetchMaxPartitionBytes(256<<10))...)
	require.NoError(tp.t, err)
	defer client.Close()
	for m.stop.Err() == nil {
		handle(client.PollFetches(m.stop))
	}
}

// compare reports the medians of turns that alternate, so other load on the machine falls on both.
func compare(b *testing.B, turn func() (byHand, byFlow *meter)) {
	var ratios, hands, flows []float64
	for b.Loop() {
		hand, flow := turn()
		ratios, hands, flows = append(ratios, flow.rate()/hand.rate()), append(hands, hand.rate()), append(flows, flow.rate())
	}
	b.ReportMetric(0, "ns/op")
	for unit, values := range map[string][]float64{"ratio": ratios, "hand-records/s": hands, "records/s": flows} {
		b.ReportMetric(brokertest.Median(values), unit)
	}
}

func BenchmarkEmptyWork(b *testing.B) {
	const count = 500_000
	tp := newTopic(b, benchPartitions)
	tp.fill(count, benchKeys, benchPartitions)
	compare(b, func() (hand, flow *meter) {
		hand = measure(count, func(m *meter) { tp.pollLoop(m, func(f kgo.Fetches) { f.EachRecord(m.see) }) })
		flow = measure(count, func(m *meter) {
			require.NoError(b, tp.newGroup(m).ForEach(b.Context(), func(r *kafka.Record) error {
				m.see(r.Record)
				return nil
			}))
		})
		require.Equal(b, hand.sum, flow.sum)
		return hand, flow
	})
}

func BenchmarkSlowCalls(b *testing.B) {
	const count = 60_000
	tp := newTopic(b, benchPartitions)
	tp.fill(count, benchKeys, benchPartitions)
	compare(b, func() (hand, flow *meter) {
		hand = measure(count/100, func(m *meter) { tp.goroutineForEachPartition(m) })
		flow = measure(count, func(m *meter) {
			require.NoError(b, tp.newGroup(m).MapAsyncByKey(keyOf, func(_ context.Context, r *kafka.Record) (*kgo.Record, error) {
				time.Sleep(callTime)
				return r.Record, nil
			}, 512).ForEach(b.Context(), func(r *kgo.Record) error {
				m.see(r)
				return nil
			}))
		})
		return hand, flow
	})
}

func (tp *topic) goroutineForEachPartition(m *meter) {
	var queues [benchPartitions]chan []*kgo.Record
	var workers sync.WaitGroup
	var mu sync.Mutex
	for i := range queues {
		queues[i] = make(chan []*kgo.Record, 100)
		workers.Go(func() {
			for fetched := range queues[i] {
				for ; len(fetched) > 0 && m.stop.Err() == nil; fetched = fetched[1:] {
					time.Sleep(callTime)
					mu.Lock()
					m.see(fetched[0])
					mu.Unlock()
				}
			}
		})
	}
	tp.pollLoop(m, func(f kgo.Fetches) {
		f.EachPartition(func(p kgo.FetchTopicPartition) {
			if len(p.Records) > 0 {
				queues[p.Partition] <- p.Records
			}
		})
	})
	for _, queue := range queues {
		close(queue)
	}
	workers.Wait()
}

// BenchmarkMemory reports the most that is live at 20 points of a run, beyond what the broker holds.
func BenchmarkMemory(b *testing.B) {
	live := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // the first keeps what the client allocated while it ran
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	for _, count := range []int{100_000, 1_000_000} {
		b.Run(strconv.Itoa(count), func(b *testing.B) {
			tp := newTopic(b, benchPartitions)
			tp.fill(count, benchKeys, benchPartitions)
			before, peak := live(), int64(0)
			for b.Loop() {
				measure(count, func(m *meter) {
					require.NoError(b, tp.newGroup(m).MapAsyncByKey(keyOf, holding(nil, func(*kafka.Record) bool { return false }), 64).
						ForEach(b.Context(), func(r *kafka.Record) error {
							if m.see(r.Record); m.seen%int64(count/20) == 0 {
								peak = max(peak, live()-before)
							}
							return nil
						}))
				})
			}
			b.ReportMetric(float64(peak)/(1<<20), "peak-MiB")
		})
	}
}
