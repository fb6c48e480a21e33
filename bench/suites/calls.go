package suites

import (
	"context"
	"slices"
	"time"

	"github.com/millrace-go/millrace/bench/chain"
	"github.com/millrace-go/millrace/bench/measure"
	"github.com/millrace-go/millrace/bench/pipeline"
	"github.com/millrace-go/millrace/bench/work"
	"github.com/millrace-go/millrace/inspect"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/schedulers"
	"github.com/millrace-go/millrace/sinks"
)

// Calls measures everyday work: calls with the operators that real ones have
// around them, short streams, sinks and files.
func Calls() []measure.Case {
	inFlatMap, forEachRequest := chain.Chain.InFlatMap, chain.Chain.ForEachRequest
	guarded := []string{"Timeout", "Guard(bulkhead)", "Guard(breaker)", "RetryBackoff"}
	mapAsync := []string{"MapAsync"}
	return numbered(
		callThen(inFlatMap),
		callThen(inFlatMap, "Filter"),
		callThen(inFlatMap, "DoOnError"),
		withGo(inFlatMap, chain.Of("call", "FlatMap(call)"), chain.Of("Go", "FlatMap(Go)")),
		callThen(inFlatMap, "Timeout", "Retry"),
		callThen(inFlatMap, "Retry", "Timeout", "Map"),
		callThen(inFlatMap, guarded...),
		callThen(forEachRequest, guarded...),
		withGo(forEachRequest, chain.Of("Zip3(call)"), chain.Of("Zip3(Go)")),
		pipeline.Of("FromSlice", mapAsync, "ToSlice").Under(pipeline.Load{Short: true, Goroutines: work.Clients}),
		waitingCalls(),
		watchedCalls(),
		producersIntoSink(),
		pipeline.Of("JSONLines(File)", mapAsync, "WriteJSONLines").Under(pipeline.Load{Goroutines: 1}),
		structsAcrossHop(),
	)
}

var notSlower = []measure.Target{measure.OverBestPeer(1)}

func callThen(run func(chain.Chain) measure.Case, operators ...string) measure.Case {
	return withGo(run, chain.Of("call", operators...), chain.Of("Go", operators...))
}

// withGo shows the chain on goroutines beside the one on a pool.
func withGo(run func(chain.Chain) measure.Case, onPool, onGoroutines chain.Chain) measure.Case {
	c := run(onPool)
	c.Contenders = slices.Insert(c.Contenders, 1, measure.Variant("with mono.Go", run(onGoroutines).Contenders[0].Run))
	return c
}

// waitingCalls does without BoundedElastic, which has too few workers for 512 calls.
func waitingCalls() measure.Case {
	const inFlight = 512
	wait := func(ctx context.Context, v work.Item) (work.Item, error) {
		return work.Change(v), work.Sleep(ctx, 200*time.Microsecond)
	}
	return measure.Case{
		Title: "512 calls at a time that each wait 200 µs", Elements: 5e4, Checksum: work.SumOfCalls(work.Call),
		Metrics: []measure.Metric{measure.CPU, measure.Time, measure.Allocs}, Targets: notSlower,
		Contenders: []measure.Contender{
			measure.Millrace(func(t *measure.Trial) (int, error) {
				return work.SumItems(t.Ctx, work.Items(t.N).MapAsyncUnordered(wait, inFlight))
			}),
			measure.Variant("with mono.Go", func(t *measure.Trial) (int, error) {
				return work.SumItems(t.Ctx, work.Items(t.N).FlatMap(func(v work.Item) mono.Mono[work.Item] {
					return mono.Go(func(ctx context.Context) (work.Item, error) { return wait(ctx, v) })
				}, inFlight))
			}),
			measure.Library("rill", work.InRill(wait, inFlight)),
			measure.Library("errgroup", work.InErrGroup(wait, inFlight)),
		},
	}
}

func watchedCalls() measure.Case {
	watched := func(c chain.Chain) measure.Func {
		return func(t *measure.Trial) (int, error) {
			inspector := inspect.New()
			defer inspector.Close()
			return work.SumItems(inspector.Watch(t.Ctx), work.Items(t.N).FlatMap(c.Mono, concurrency).Name("bench"))
		}
	}
	return measure.Case{
		Title: "A call in FlatMap, watched by an inspector", Elements: 5e4, Checksum: work.SumOfCalls(work.Call), Targets: notSlower,
		Contenders: []measure.Contender{
			measure.Millrace(watched(chain.Of("call"))),
			measure.Variant("with mono.Go", watched(chain.Of("Go"))),
			measure.Library("rill, unwatched", work.InRill(work.Call, concurrency)),
		},
	}
}

var sumOfItems = work.SumOf(func(i int) int { return work.NewItem(i).Value })

func producersIntoSink() measure.Case {
	const producers = 4
	return measure.Case{
		Title: "4 producers into a unicast sink", Elements: 1e5, Checksum: sumOfItems, Targets: notSlower,
		Contenders: []measure.Contender{
			measure.Millrace(func(t *measure.Trial) (int, error) {
				sink := sinks.NewUnicast[work.Item]()
				go func() {
					_, err := work.Requests(t.Ctx, producers, t.N, func(ctx context.Context, i int) (int, error) {
						return 0, sink.Emit(ctx, work.NewItem(i))
					})
					work.End(sink, err)
				}()
				return work.SumItems(t.Ctx, sink.Flux())
			}),
			measure.Peer("channel, with select", throughOneChannel(producers, work.NewItem)),
		},
	}
}

func structsAcrossHop() measure.Case {
	changed := func(i int) work.Item { return work.Change(work.NewItem(i)) }
	return measure.Case{
		Title: "A struct across a hop, after a Map", Elements: 1e5, Checksum: work.SumOfCalls(work.Call), Targets: notSlower,
		Contenders: []measure.Contender{
			measure.Millrace(func(t *measure.Trial) (int, error) {
				return work.SumItems(t.Ctx, work.Items(t.N).Map(work.Change).SubscribeOn(schedulers.BoundedElastic()).PublishOn(schedulers.Parallel()))
			}),
			measure.Peer("channel, with select", throughOneChannel(1, changed)),
			measure.Peer("channel", func(t *measure.Trial) (sum int, err error) {
				items := make(chan work.Item, work.ChannelSize)
				go func() {
					defer close(items)
					for i := 0; i < t.N && t.Ctx.Err() == nil; i++ {
						items <- changed(i)
					}
				}()
				for v := range items {
					sum += v.Value
				}
				return sum, t.Ctx.Err()
			}),
		},
	}
}

func throughOneChannel(producers int, element func(int) work.Item) measure.Func {
	return func(t *measure.Trial) (sum int, err error) {
		items := make(chan work.Item, work.ChannelSize)
		go func() {
			defer close(items)
			_, err = work.Requests(t.Ctx, producers, t.N, func(ctx context.Context, i int) (int, error) {
				return 0, work.Send(ctx, items, element(i))
			})
		}()
		for v := range items {
			sum += v.Value
		}
		return sum, err
	}
}
