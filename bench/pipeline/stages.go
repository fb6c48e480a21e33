package pipeline

import (
	"context"
	"time"

	"github.com/destel/rill"
	"github.com/samber/ro"

	"github.com/millrace-go/millrace/bench/work"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/schedulers"
)

const (
	concurrency = 16
	batchSize   = 100
	longWait    = time.Minute
)

// A stage is one step of a pipeline, in each library that has it.
type stage struct {
	name  string
	flux  func(stream) stream
	rill  func(context.Context, rillStream) rillStream
	ro    func(observable) observable // nil if ro cannot do the job
	plain func(ctx context.Context, s loop, n int) loop

	concurrent bool // it makes work.Call 16 at a time, and has no plain form
	timed      bool // its plain form lacks the timer, so it serves only for the checksum
	unordered  bool
	needsOrder bool
}

var stages = []stage{
	elementwise("Map", func(s stream) stream { return s.Map(work.Change) }, ro.Map(work.Change),
		func() elementFunc { return func(v item) (item, bool) { return work.Change(v), true } }),
	elementwise("Filter", func(s stream) stream { return s.Filter(work.Keep) }, ro.Filter(work.Keep),
		func() elementFunc { return func(v item) (item, bool) { return v, work.Keep(v) } }),
	elementwise("DoOnNext", func(s stream) stream { return s.DoOnNext(observe) }, ro.TapOnNext(observe),
		func() elementFunc { return func(v item) (item, bool) { observe(v); return v, true } }),
	inOrder(elementwise("Skip", func(s stream) stream { return s.Skip(1) }, ro.Skip[item](1), func() elementFunc {
		seen := 0
		return func(v item) (item, bool) { seen++; return v, seen > 1 }
	})),
	inOrder(elementwise("Scan.Skip", func(s stream) stream { return s.Scan(item{}, accumulate).Skip(1) }, ro.Scan(accumulate, item{}),
		func() elementFunc {
			var total item
			return func(v item) (item, bool) { total = accumulate(total, v); return total, true }
		})),
	inOrder(elementwise("Distinct", func(s stream) stream { return s.Distinct(pairOf) }, ro.DistinctBy(pairOf), func() elementFunc {
		seen := map[int]struct{}{}
		return func(v item) (item, bool) {
			before := len(seen)
			seen[pairOf(v)] = struct{}{}
			return v, len(seen) > before
		}
	})),

	callInTurn("TryMap", func(s stream) stream { return s.TryMap(work.Call) }),
	callInTurn("ConcatMap(FromFunc)", func(s stream) stream { return s.ConcatMap(inPlace) }),

	calls("MapAsync", func(s stream) stream { return s.MapAsync(work.Call, concurrency) }),
	calls("FlatMapSequential(Go)", func(s stream) stream { return s.FlatMapSequential(onGoroutine, concurrency) }),
	unorderedCalls("MapAsyncUnordered", func(s stream) stream { return s.MapAsyncUnordered(work.Call, concurrency) }),
	unorderedCalls("FlatMap(call)", func(s stream) stream { return s.FlatMap(onPool, concurrency) }),

	expanding("FlatMapIterable", func(s stream) stream { return s.FlatMapIterable(twice) }),
	expanding("ConcatMap(FromSlice)", func(s stream) stream {
		return s.ConcatMap(func(v item) stream { return flux.FromSlice(twice(v)) })
	}),
	{
		name:  "Buffer.FlatMapIterable",
		flux:  func(s stream) stream { return s.Buffer(batchSize).FlatMapIterable(flux.Self[[]item]) },
		rill:  func(_ context.Context, s rillStream) rillStream { return rill.Unbatch(rill.Batch(s, batchSize, -1)) },
		ro:    func(s observable) observable { return ro.Flatten[item]()(ro.BufferWithCount[item](batchSize)(s)) },
		plain: inBatches,
	},
	{
		name: "BufferTimeout.FlatMapIterable", timed: true,
		flux: func(s stream) stream { return s.BufferTimeout(batchSize, longWait).FlatMapIterable(flux.Self[[]item]) },
		rill: func(_ context.Context, s rillStream) rillStream {
			return rill.Unbatch(rill.Batch(s, batchSize, longWait))
		},
		ro: func(s observable) observable {
			return ro.Flatten[item]()(ro.BufferWithTimeOrCount[item](batchSize, longWait)(s))
		},
		plain: inBatches,
	},
	{
		name:  "PublishOn",
		flux:  func(s stream) stream { return s.PublishOn(schedulers.Goroutines()) },
		rill:  func(_ context.Context, s rillStream) rillStream { return s }, // each of its stages is a hop already
		ro:    ro.ObserveOn[item](work.ChannelSize),
		plain: acrossChannel,
	},
}

func observe(v item)                { work.Observe(v) }
func accumulate(total, v item) item { return work.Change(work.Combine(v, total)) }
func pairOf(v item) int             { return v.ID / 2 }
func twice(v item) []item           { return []item{v, work.Change(v)} }

func inPlace(v item) mono.Mono[item] {
	return mono.FromFunc(func(ctx context.Context) (item, error) { return work.Call(ctx, v) })
}

func onPool(v item) mono.Mono[item] { return inPlace(v).SubscribeOn(schedulers.BoundedElastic()) }

func onGoroutine(v item) mono.Mono[item] {
	return mono.Go(func(ctx context.Context) (item, error) { return work.Call(ctx, v) })
}

// An elementFunc changes or drops the elements of one stream.
type elementFunc func(item) (_ item, keep bool)

func elementwise(name string, inFlux func(stream) stream, inRo func(observable) observable, start func() elementFunc) stage {
	return stage{
		name: name, flux: inFlux, ro: inRo,
		rill: func(_ context.Context, s rillStream) rillStream {
			fn := start()
			return rill.FilterMap(s, 1, func(v item) (item, bool, error) { v, keep := fn(v); return v, keep, nil })
		},
		plain: func(_ context.Context, s loop, _ int) loop {
			return func(emit func(item) error) error {
				fn := start()
				return s(func(v item) error {
					if v, keep := fn(v); keep {
						return emit(v)
					}
					return nil
				})
			}
		},
	}
}

func inOrder(s stage) stage {
	s.needsOrder = true
	return s
}

func callInTurn(name string, inFlux func(stream) stream) stage {
	return stage{
		name: name, flux: inFlux, plain: oneByOne,
		rill: func(ctx context.Context, s rillStream) rillStream { return rill.Map(s, 1, callWith(ctx)) },
		ro: ro.MapErrWithContext(func(ctx context.Context, v item) (item, context.Context, error) {
			v, err := work.Call(ctx, v)
			return v, ctx, err
		}),
	}
}

// calls has no form in ro, which cannot limit how many calls run at once.
func calls(name string, inFlux func(stream) stream) stage {
	return stage{name: name, flux: inFlux, concurrent: true, rill: func(ctx context.Context, s rillStream) rillStream {
		return rill.OrderedMap(s, concurrency, callWith(ctx))
	}}
}

func unorderedCalls(name string, inFlux func(stream) stream) stage {
	return stage{name: name, flux: inFlux, concurrent: true, unordered: true, rill: func(ctx context.Context, s rillStream) rillStream {
		return rill.Map(s, concurrency, callWith(ctx))
	}}
}

func callWith(ctx context.Context) func(item) (item, error) {
	return func(v item) (item, error) { return work.Call(ctx, v) }
}

func expanding(name string, inFlux func(stream) stream) stage {
	return stage{
		name: name, flux: inFlux,
		rill: func(_ context.Context, s rillStream) rillStream {
			return rill.Unbatch(rill.Map(s, 1, func(v item) ([]item, error) { return twice(v), nil }))
		},
		ro: func(s observable) observable { return ro.Flatten[item]()(ro.Map(twice)(s)) },
		plain: func(_ context.Context, s loop, _ int) loop {
			return func(emit func(item) error) error { return s(func(v item) error { return emitAll(twice(v), emit) }) }
		},
	}
}

func inBatches(_ context.Context, s loop, n int) loop {
	return func(emit func(item) error) error {
		batch := make([]item, 0, min(n, batchSize))
		err := s(func(v item) error {
			if batch = append(batch, v); len(batch) < batchSize {
				return nil
			}
			full := batch
			batch = make([]item, 0, batchSize)
			return emitAll(full, emit)
		})
		if err != nil {
			return err
		}
		return emitAll(batch, emit)
	}
}
