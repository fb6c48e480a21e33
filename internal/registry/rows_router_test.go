package registry

import (
	"cmp"
	"context"
	"log/slog"

	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
)

type parallel = flux.ParallelFlux[item]

func inTurn(windows flux.Flux[F]) F { return windows.ConcatMap(func(w F) F { return w }) }

func together(windows flux.Flux[F]) F {
	return windows.FlatMap(func(w F) F { return w }, 3, flux.Prefetch(1))
}

// railOp is the row of an operator on two rails.
func railOp(names string, apply func(*env, parallel) parallel, traits ...trait) row {
	return op(names, 7, func(e *env, f F) F { return apply(e, f.Parallel(2, three)).Sequential(flux.Prefetch(1)) }, append(traits, unordered)...)
}

var three = flux.Prefetch(3)

var _ = rows(
	op("Flux.GroupBy", 5, func(e *env, f F) F {
		return f.GroupBy(e.key, three).FlatMap(func(g flux.Group[int, item]) F { return g.Flux }, 2, flux.Prefetch(1))
	}),
	op("flux.IdleTimeout", 5, func(e *env, f F) F {
		return f.GroupBy(e.key, three, flux.IdleTimeout(2*tick)).FlatMap(func(g flux.Group[int, item]) F { return g.Flux }, 2, flux.Prefetch(1))
	}),
	op("Flux.Window", 3, func(_ *env, f F) F { return inTurn(f.Window(2, three)) }),
	op("Flux.GroupBy", collects, func(e *env, f F) F {
		return f.GroupBy(e.key, three).Filter(func(g flux.Group[int, item]) bool { return g.Key == 0 }).FlatMap(func(g flux.Group[int, item]) F { return g.Flux }, 2)
	}),
	op("Flux.Window", 3, func(_ *env, f F) F { return inTurn(f.Window(2, three).DoOnNext(func(F) {})) }),
	op("Flux.Window", collects, func(_ *env, f F) mono.Mono[int] {
		return f.Window(2).Reduce(0, func(n int, _ F) int { return n + 1 })
	}),
	op("Flux.WindowSliding", 8, func(_ *env, f F) F { return together(f.WindowSliding(2, 1, three)) }, repeats),
	op("Flux.WindowSliding", 5, func(_ *env, f F) F { return inTurn(f.WindowSliding(2, 3, three)) }),
	op("Flux.WindowTimeout", 3, func(_ *env, f F) F { return inTurn(f.WindowTimeout(3, 2*tick, three)) }),
	op("Flux.WindowEvery", 3, func(_ *env, f F) F { return inTurn(f.WindowEvery(2*tick, three)) }),
	op("Flux.WindowBy", 3, func(e *env, f F) F { return inTurn(f.WindowBy(e.ticks(2), three)) }),
	op("Flux.WindowUntil", 3, func(e *env, f F) F { return inTurn(f.WindowUntil(e.odd, three)) }),
	op("Flux.WindowBefore", 3, func(e *env, f F) F { return inTurn(f.WindowBefore(e.odd, three)) }),
	op("Flux.WindowWhile", 3, func(e *env, f F) F { return inTurn(f.WindowWhile(e.odd, three)) }),
	op("Flux.WindowUntilChanged", 3, func(e *env, f F) F { return inTurn(f.WindowUntilChanged(e.key, three)) }),
	op("Flux.WindowWhen", 6, func(e *env, f F) F {
		return together(f.WindowWhen(flux.Range(0, 3), func(int) mono.Mono[int] { e.hit(); return e.after(2) }, 2, three))
	}, repeats, lossy),

	railOp("Flux.Parallel ParallelFlux.Sequential ParallelFlux.Groups", func(_ *env, p parallel) parallel { return p }),
	railOp("ParallelFlux.RunOn ParallelFlux.Map", func(e *env, p parallel) parallel { return p.RunOn(e.scheduler()).Map(e.same) }),
	railOp("ParallelFlux.TryMap ParallelFlux.Filter ParallelFlux.TransformGroups", func(e *env, p parallel) parallel {
		return p.TryMap(e.call).Filter(e.odd)
	}),
	railOp("ParallelFlux.FlatMap ParallelFlux.ConcatMap", func(e *env, p parallel) parallel {
		return p.ConcatMap(e.innerMono).FlatMap(e.innerMono, 1)
	}),
	railOp(`ParallelFlux.DoOnNext ParallelFlux.DoOnEach ParallelFlux.DoOnError ParallelFlux.DoOnComplete ParallelFlux.DoOnCancel
		ParallelFlux.DoOnTerminate ParallelFlux.DoAfterTerminate ParallelFlux.DoOnRequest ParallelFlux.DoOnSubscribe ParallelFlux.Log
		ParallelFlux.Name ParallelFlux.Tag ParallelFlux.Hide`, func(e *env, p parallel) parallel {
		nothing := func() {}
		return p.DoOnNext(e.see).DoOnEach(func(flux.Signal[item]) {}).DoOnError(func(error) {}).DoOnComplete(nothing).DoOnCancel(nothing).
			DoOnTerminate(nothing).DoAfterTerminate(nothing).DoOnRequest(func(int64) {}).DoOnSubscribe(func(context.Context) {}).
			Log(slog.New(slog.DiscardHandler), slog.LevelInfo).Name("rail").Tag("a", "b").Hide()
	}),
	op("ParallelFlux.Checkpoint", collects, func(_ *env, f F) F { return f.Parallel(1).Checkpoint("rail").Sequential() }),
	op("flux.ParallelFrom ParallelFlux.Subscribe", 64, func(e *env, f F) parallel { return flux.ParallelFrom(f, e.other()) }, unordered),
	op("ParallelFlux.Ordered", collects, func(_ *env, f F) F { return f.Parallel(2).Ordered(cmp.Compare) }, unordered),
	op("ParallelFlux.Sorted ParallelFlux.CollectSortedList", collects, func(e *env, f F) mono.Mono[[]item] {
		return f.Parallel(2).RunOn(e.scheduler()).CollectSortedList(cmp.Compare)
	}),
	op("ParallelFlux.Reduce", collects, func(e *env, f F) M {
		return f.Parallel(2).Reduce(func(a, b item) item { e.use(b); return a })
	}),
	op("ParallelFlux.ReduceWith", collects, func(e *env, f F) F {
		return f.Parallel(2).ReduceWith(func() item { return 0 }, func(a, b item) item { e.use(b); return a }).Sequential()
	}),
	op("ParallelFlux.Collect", collects, func(e *env, f F) flux.Flux[int] {
		return f.Parallel(2).Collect(func() int { return 0 }, func(_ int, v item) { e.use(v) }).Sequential()
	}),
	op("ParallelFlux.Then", collects, func(e *env, f F) M { return f.Parallel(2).Then(e.otherMono()) }),
	testedBy("ParallelFlux.Parallelism ParallelFlux.Transform ParallelFlux.As", "TestParallelComposes"),
)
