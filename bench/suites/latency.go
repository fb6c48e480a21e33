package suites

import (
	"context"
	"time"

	"github.com/millrace-go/millrace/bench/measure"
	"github.com/millrace-go/millrace/bench/work"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/schedulers"
)

const (
	p50 measure.Metric = "ns at p50"
	p99 measure.Metric = "ns at p99"
)

// Latency times a lone element from one goroutine to another. The producer
// sends the next only when the last has arrived.
func Latency() []measure.Case {
	return numbered(
		loneElements("A lone element, back to back", 50_000, 0),
		loneElements("A lone element after 1 ms of silence", 1000, time.Millisecond),
	)
}

func loneElements(title string, elements int, silence time.Duration) measure.Case {
	return measure.Case{
		Title: title, Elements: elements, Checksum: work.SumOf(work.Identity),
		Metrics: []measure.Metric{p50, p99},
		Contenders: []measure.Contender{
			measure.Variant("PublishOn", timeCrossings(silence, throughPublishOn)),
			measure.Peer("channel", timeCrossings(silence, throughChannel)),
		},
		Targets: []measure.Target{measure.Within(1.5, p50, "channel"), measure.Within(1.5, p99, "channel")},
	}
}

// A crossing runs produce on one goroutine and hands what it sends to receive on another.
type crossing func(produce func(send func(int) bool), receive func(int)) error

func throughPublishOn(produce func(send func(int) bool), receive func(int)) error {
	return flux.Create(func(_ context.Context, emit func(int) bool) error { produce(emit); return nil }).
		SubscribeOn(schedulers.BoundedElastic()).
		PublishOn(schedulers.Parallel()).
		ForEach(context.Background(), func(i int) error { receive(i); return nil })
}

func throughChannel(produce func(send func(int) bool), receive func(int)) error {
	elements := make(chan int, work.ChannelSize)
	go func() {
		defer close(elements)
		produce(func(i int) bool { elements <- i; return true })
	}()
	for i := range elements {
		receive(i)
	}
	return nil
}

func timeCrossings(silence time.Duration, cross crossing) measure.Func {
	return func(t *measure.Trial) (sum int, err error) {
		var sent time.Time
		latencies := make([]float64, t.N)
		arrived := make(chan struct{}, 1)
		err = cross(func(send func(int) bool) {
			for i := range t.N {
				time.Sleep(silence)
				sent = time.Now()
				if !send(i) {
					return
				}
				<-arrived
			}
		}, func(i int) {
			latencies[i] = float64(time.Since(sent))
			sum += i
			arrived <- struct{}{}
		})
		t.Report(p50, measure.Quantile(latencies, 0.5))
		t.Report(p99, measure.Quantile(latencies, 0.99))
		return sum, err
	}
}
