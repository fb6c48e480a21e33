package suites

import (
	"context"
	"math"
	"time"

	"github.com/millrace-go/millrace/bench/work"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/resilience"
	"github.com/millrace-go/millrace/schedulers"
	"github.com/millrace-go/millrace/sinks"
)

// A stage passes on every element, whatever its type. It is applied anew for each run.
type stage[T any] struct {
	name  string
	apply func(flux.Flux[T]) flux.Flux[T]
}

// stages has one operator for each way of holding or moving an element. Each is
// compiled for every element type, so its relatives are left out.
func stages[T any]() []stage[T] {
	type stream = flux.Flux[T]
	const batch = 100
	same := func(v T) T { return v }
	keep := func(T) bool { return true }
	left := func(v T, _ int) T { return v }
	tie := func(T, T) int { return 0 }
	flat := func(s stream) stream { return s }
	call := func(_ context.Context, v T) (T, error) { return v, nil }
	load := func(v T) mono.Mono[T] { return mono.FromFunc(func(context.Context) (T, error) { return v, nil }) }
	onScheduler := func(v T) mono.Mono[T] { return load(v).SubscribeOn(schedulers.BoundedElastic()) }
	each := func(chain func(T) mono.Mono[T]) func(stream) stream {
		return func(s stream) stream { return s.ConcatMap(chain) }
	}
	guarded := func(guard resilience.Guard) func(stream) stream {
		return each(func(v T) mono.Mono[T] { return load(v).Guard(guard) })
	}
	return []stage[T]{
		{"Map, Filter", func(s stream) stream { return s.Map(same).Filter(keep) }},
		{"Buffer, ConcatMap of FromSlice", func(s stream) stream { return s.Buffer(batch).ConcatMap(flux.FromSlice[T]) }},
		{"FlatMap of Just", func(s stream) stream { return s.FlatMap(mono.Just[T], concurrency) }},
		{"Timeout, Retry", func(s stream) stream { return s.Timeout(time.Hour).Retry(1) }},
		{"SubscribeOn, PublishOn", func(s stream) stream {
			return s.SubscribeOn(schedulers.BoundedElastic()).PublishOn(schedulers.Parallel())
		}},
		{"FlatMap of FromFunc on a scheduler", func(s stream) stream { return s.FlatMap(onScheduler, concurrency) }},
		{"MapAsync", func(s stream) stream { return s.MapAsync(call, concurrency) }},
		{"MapAsyncByKey", func(s stream) stream { return s.MapAsyncByKey(keysInTurn[T](), call, concurrency) }},
		{"FlatMapSequential of FromFunc", func(s stream) stream { return s.FlatMapSequential(load, concurrency) }},

		{"BufferTimeout, FlatMapIterable", func(s stream) stream {
			return s.BufferTimeout(batch, time.Hour).FlatMapIterable(func(all []T) []T { return all })
		}},
		{"Sort", func(s stream) stream { return s.Sort(tie) }},
		{"OnBackpressureBuffer", func(s stream) stream { return s.OnBackpressureBuffer(math.MaxInt, flux.OverflowError) }},
		{"LimitRate", func(s stream) stream { return s.LimitRate(batch) }},
		{"Materialize, Dematerialize", func(s stream) stream { return flux.Dematerialize(s.Materialize()) }},

		{"Window, ConcatMap", func(s stream) stream { return s.Window(batch).ConcatMap(flat) }},
		{"GroupBy, FlatMap", func(s stream) stream {
			return s.GroupBy(keysInTurn[T]()).FlatMap(func(g flux.Group[int, T]) stream { return g.Flux }, concurrency)
		}},
		{"Parallel, RunOn, Sequential", func(s stream) stream { return s.Parallel(2).RunOn(schedulers.Parallel()).Sequential() }},

		{"ZipWith", func(s stream) stream { return s.ZipWith(flux.Range(0, math.MaxInt), left) }},
		{"WithLatestFrom", func(s stream) stream { return s.WithLatestFrom(mono.Just(0), left) }},
		{"Merge", func(s stream) stream { return flux.Merge(s, flux.Empty[T]()) }},
		{"MergeComparing", func(s stream) stream { return flux.MergeComparing(tie, s, flux.Empty[T]()) }},
		{"SwitchMap to one stream", func(s stream) stream { return flux.Just(s).SwitchMap(flat) }},

		{"Share", func(s stream) stream { return s.Share() }},
		{"Cache", func(s stream) stream { return s.Cache() }},
		{"Unicast sink", func(s stream) stream { return throughSink(s, sinks.NewUnicast[T]()) }},
		{"Multicast sink", func(s stream) stream { return throughSink(s, sinks.NewMulticast[T]()) }},
		{"Seq, Create", throughSeq[T]},

		{"Mono: Map, Filter", each(func(v T) mono.Mono[T] { return load(v).Map(same).Filter(keep) })},
		{"Mono: FlatMap", each(func(v T) mono.Mono[T] { return load(v).FlatMap(load) })},
		{"Mono: ZipWith", each(func(v T) mono.Mono[T] { return load(v).ZipWith(mono.Just(0), left) })},
		{"Mono: DelayUntil", each(func(v T) mono.Mono[T] { return load(v).DelayUntil(load) })},
		{"Mono: Timeout, Retry", each(func(v T) mono.Mono[T] { return load(v).Timeout(time.Hour).Retry(1) })},
		{"Mono: Block", func(s stream) stream {
			return s.TryMap(func(ctx context.Context, v T) (T, error) { return load(v).Map(same).Block(ctx) })
		}},
		{"Mono: bulkhead", guarded(resilience.NewBulkhead("shapes", concurrency, time.Minute))},
		{"Mono: rate limit", guarded(resilience.NewRateLimit("shapes", 1e9, 1e9, time.Minute))},
		{"Mono: breaker", guarded(resilience.NewBreaker("shapes", 1, time.Minute))},
	}
}

// keysInTurn spreads elements of any type over as many keys as the concurrency.
func keysInTurn[T any]() func(T) int {
	calls := 0
	return func(T) int { calls++; return calls % concurrency }
}

// throughSink feeds sink from a goroutine of its own.
func throughSink[T any](s flux.Flux[T], sink *sinks.Many[T]) flux.Flux[T] {
	go func() {
		ctx := context.Background()
		work.End(sink, s.ForEach(ctx, func(v T) error { return sink.Emit(ctx, v) }))
	}()
	return sink.Flux()
}

func throughSeq[T any](s flux.Flux[T]) flux.Flux[T] {
	return flux.Create(func(ctx context.Context, emit func(T) bool) error {
		for v, err := range s.Seq(ctx) {
			if err != nil || !emit(v) {
				return err
			}
		}
		return nil
	})
}
