package registry

import (
	"context"

	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/resilience"
)

func (e *env) weigh(v item) int { e.hit(); return int(v % 4) }

var _ = rows(
	monoOp("Mono.Hedge", 0, func(_ *env, m M) M { return m.Hedge(resilience.NewHedge(1, long)) }),
	monoOp("Mono.Hedge", 0, func(_ *env, m M) M { return m.DelayElement(3 * tick).Hedge(resilience.NewHedge(2, tick)) }, recovers, waits),
	op("Flux.Hedge", 1, func(_ *env, f F) F { return f.Hedge(resilience.NewHedge(1, long)) }),
	op("Flux.Hedge", 1, func(_ *env, f F) F { return f.DelaySubscription(3 * tick).Hedge(resilience.NewHedge(2, 2*tick)) }, recovers, waits),
	source("mono.FromBatcher", func(*env, int) M {
		load := func(context.Context, []int) (map[int]item, error) { return map[int]item{1: 0}, nil }
		return mono.FromBatcher(resilience.NewBatcher("batcher", 1, long, load), 1)
	}),

	op("Flux.TimeoutFirst", 0, func(_ *env, f F) F { return f.TimeoutFirst(long) }, abandons),
	op("Flux.TimeoutTotal", 0, func(_ *env, f F) F { return f.TimeoutTotal(1000 * long) }, abandons),
	op("Flux.TimeoutOr", 0, func(e *env, f F) F { return f.TimeoutOr(long, e.other()) }, abandons),
	monoOp("Mono.TimeoutOr", 0, func(e *env, m M) M { return m.TimeoutOr(long, e.otherMono()) }, abandons),
	testedBy("Many.Abort", "TestAbortHandsBackExactlyWhatNobodyHasHad"),

	op("Flux.BufferTimeout flux.FlushOnError", 3, func(_ *env, f F) flux.Flux[[]item] {
		return f.BufferTimeout(3, 2*tick, flux.FlushOnError())
	}),
	op("Flux.BufferWeighted", 3, func(e *env, f F) flux.Flux[[]item] { return f.BufferWeighted(3, 4, e.weigh, 2*tick) }, cutsByTime),

	op("Flux.ExpandConcurrently", 2*4+1, func(e *env, f F) F { return f.ExpandConcurrently(e.children, 2, flux.Prefetch(4)) }),
	op("flux.MergeAll", 512, func(e *env, f F) F { return flux.MergeAll([]F{f, e.other()}) }),
	op("flux.Publishers", 0, func(e *env, f F) F { return flux.Concat(flux.Publishers([]F{f, e.other()})...) }),

	op("Flux.ReduceFromFirst", collects, func(e *env, f F) M { return f.ReduceFromFirst(func(a, v item) item { e.use(a); return v }) }),
	op("Flux.ScanFromFirst", 0, func(e *env, f F) F { return f.ScanFromFirst(func(_, v item) item { return e.same(v) }) }),
	op("Flux.DistinctUntilChangedFunc", 0, func(e *env, f F) F {
		return f.DistinctUntilChangedFunc(func(last, next item) bool { return e.odd(last) && next == last+1 })
	}),
	op("Flux.ConcatMap", 4, func(e *env, f F) F { return f.ConcatMap(e.inner, flux.Prefetch(4)) }),
	op("Flux.Cache flux.MaxAge", collects, func(_ *env, f F) F { return f.Cache(flux.MaxAge(long)) }, hot),
	monoOp("Mono.ShareOnce", 1, func(_ *env, m M) M { return m.ShareOnce() }, hot),
)
