package jetstream_test

import (
	"context"
	"testing"
	"time"

	natsjs "github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace/contrib/internal/brokertest"
	"github.com/millrace-go/millrace/delivery"
)

const benchMessages = 20_000

func work(_ context.Context, m *message) (*message, error) { return m, nil }

func one(*message) int { return 1 }

// BenchmarkConsume times pipelines against the client's own loop, which reads 500
// messages ahead. The two take turns, and the ratio of their throughputs is the
// median over the turns, so other load on the machine falls on both.
func BenchmarkConsume(b *testing.B) {
	for _, c := range []struct {
		name     string
		pipeline func(messages) delivery.Flow[int]
	}{
		{"TryMap", func(in messages) delivery.Flow[int] { return in.TryMap(work).Map(one) }},
		{"MapAsync16", func(in messages) delivery.Flow[int] { return in.MapAsync(work, 16).Map(one) }},
		{"Batches500", func(in messages) delivery.Flow[int] {
			return in.BufferTimeout(500, time.Second).Map(func(batch []*message) int { return len(batch) })
		}},
	} {
		b.Run(c.name, func(b *testing.B) {
			broker := newBroker(b, patient)
			broker.fill(benchMessages)
			var ratios, byHand, byPipeline []float64
			for b.Loop() {
				hand := broker.throughput(func(consumer natsjs.Consumer, done func()) { loopByHand(b, consumer, done) })
				piped := broker.throughput(func(_ natsjs.Consumer, done func()) {
					stop, drain := context.WithCancel(b.Context())
					defer drain()
					seen := 0
					require.NoError(b, c.pipeline(broker.consume()).DrainOn(stop).ForEach(b.Context(), func(count int) error {
						if seen += count; seen == benchMessages {
							done()
							drain()
						}
						return nil
					}))
				})
				ratios, byHand, byPipeline = append(ratios, piped/hand), append(byHand, hand), append(byPipeline, piped)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(brokertest.Median(byHand), "hand-msgs/s")
			b.ReportMetric(brokertest.Median(byPipeline), "msgs/s")
			b.ReportMetric(brokertest.Median(ratios), "ratio")
		})
	}
}

func loopByHand(b *testing.B, consumer natsjs.Consumer, done func()) {
	deliveries, err := consumer.Messages()
	require.NoError(b, err)
	defer deliveries.Stop()
	for range benchMessages {
		m, err := deliveries.Next()
		if err == nil {
			err = m.Ack()
		}
		if err != nil {
			b.Fatal(err)
		}
	}
	done()
}

// throughput gives run a fresh consumer, and times it until it has acked the last message.
func (b *broker) throughput(run func(consumer natsjs.Consumer, done func())) float64 {
	require.NoError(b.t, b.js.DeleteConsumer(b.t.Context(), stream, consumer))
	fresh := b.createConsumer(patient)
	var took time.Duration
	start := time.Now()
	run(fresh, func() { took = time.Since(start) })
	b.await(settled)
	return benchMessages / took.Seconds()
}
