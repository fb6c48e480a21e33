package suites

import (
	"context"
	"sync/atomic"

	"github.com/destel/rill"

	"github.com/millrace-go/millrace/bench/measure"
	"github.com/millrace-go/millrace/bench/work"
	"github.com/millrace-go/millrace/delivery"
)

func flows() []measure.Case {
	return []measure.Case{acknowledged(), acknowledgedInBatches(), committed()}
}

// A broker counts the messages that were acknowledged.
type broker struct{ acks atomic.Int64 }

func (b *broker) settle(_ item, err error) {
	if err == nil {
		b.acks.Add(1)
	}
}

// flowCase has a checksum of the results, plus one for each message that is known to be finished.
func flowCase(title string, contenders ...measure.Contender) measure.Case {
	return measure.Case{
		Title: title, Elements: 5e4, Contenders: contenders, Targets: notSlower,
		Checksum: func(n int) int { return work.SumOfCalls(work.Call)(n) + n },
	}
}

func withBroker(run func(*measure.Trial, *broker) (int, error)) measure.Func {
	return func(t *measure.Trial) (int, error) {
		var b broker
		sum, err := run(t, &b)
		return sum + int(b.acks.Load()), err
	}
}

func sumFlow(ctx context.Context, flow delivery.Flow[item]) (sum int, err error) {
	err = flow.ForEach(ctx, func(v item) error { sum += v.Value; return nil })
	return sum, err
}

func acknowledged() measure.Case {
	callAndSettle := func(in func(work.CallFunc, int) measure.Func) measure.Func {
		return withBroker(func(t *measure.Trial, b *broker) (int, error) {
			return in(func(ctx context.Context, message item) (item, error) {
				v, err := work.Call(ctx, message)
				b.settle(message, err)
				return v, err
			}, concurrency)(t)
		})
	}
	return flowCase("A flow of calls, 16 at a time, each acknowledged",
		measure.Millrace(withBroker(func(t *measure.Trial, b *broker) (int, error) {
			return sumFlow(t.Ctx, delivery.From(work.Items(t.N), b.settle).MapAsyncUnordered(work.Call, concurrency))
		})),
		measure.Library("rill", callAndSettle(work.InRill)),
		measure.Library("errgroup", callAndSettle(work.InErrGroup)))
}

func acknowledgedInBatches() measure.Case {
	const size = 100
	return flowCase("A flow in batches of 100, acknowledged after each",
		measure.Millrace(withBroker(func(t *measure.Trial, b *broker) (sum int, err error) {
			err = delivery.From(work.Items(t.N), b.settle).BufferTimeout(size, longWait).ForEach(t.Ctx, func(batch []item) error {
				for _, v := range batch {
					sum += work.Change(v).Value
				}
				return work.Cancelled(t.Ctx)
			})
			return sum, err
		})),
		measure.Library("rill", withBroker(func(t *measure.Trial, b *broker) (sum int, err error) {
			err = rill.ForEach(rill.Batch(work.RillRange(t.Ctx, 0, t.N), size, longWait), 1, func(batch []int) error {
				for _, i := range batch {
					sum += work.Change(work.NewItem(i)).Value
				}
				err := work.Cancelled(t.Ctx)
				for _, i := range batch {
					b.settle(work.NewItem(i), err)
				}
				return err
			})
			return sum, err
		})))
}

func committed() measure.Case {
	return flowCase("A flow of calls, 16 at a time, with a committed position",
		measure.Millrace(func(t *measure.Trial) (int, error) {
			position := 0
			commit := func(ctx context.Context, last item) error { position = last.ID + 1; return work.Cancelled(ctx) }
			sum, err := sumFlow(t.Ctx, delivery.Committed(work.Items(t.N), commit).MapAsyncUnordered(work.Call, concurrency))
			return sum + position, err
		}),
		measure.Library("rill, in order", func(t *measure.Trial) (sum int, _ error) {
			position := 0
			ctx, scope := rill.WithContext(t.Ctx)
			results := rill.OrderedMap(work.RillRange(ctx, 0, t.N), concurrency, func(i int) (item, error) { return work.Call(ctx, work.NewItem(i)) })
			err := rill.ForEach(results, 1, func(v item) error {
				sum, position = sum+v.Value, v.ID+1
				return work.Cancelled(ctx)
			}, scope)
			return sum + position, err
		}))
}
