package registry

import (
	"context"
	"slices"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
)

func (e *env) produce(n int) func(context.Context, func(item) bool) error {
	return func(ctx context.Context, emit func(item) bool) error {
		for range n {
			if err := e.try(ctx); err != nil || !emit(e.next()) {
				return err
			}
		}
		return nil
	}
}

func (e *env) load(ctx context.Context) (item, error) {
	if err := e.try(ctx); err != nil {
		return 0, err
	}
	return e.next(), nil
}

func (e *env) sameContext(ctx context.Context) context.Context { e.hit(); return ctx }

func filled(n int) <-chan item {
	ch := make(chan item, n)
	for range n {
		ch <- 0
	}
	close(ch)
	return ch
}

var _ = rows(
	source("flux.Just", func(_ *env, n int) F { return flux.Just(items(n)...) }),
	source("flux.Empty", func(*env, int) F { return flux.Empty[item]() }),
	source("flux.Never", func(*env, int) F { return flux.Never[item]() }, endless, silent),
	source("flux.Error", func(*env, int) F { return flux.Error[item](errPlanned) }, fails),
	source("flux.Range", func(_ *env, n int) flux.Flux[int] { return flux.Range(0, n) }),
	source("flux.FromSlice", func(_ *env, n int) F { return flux.FromSlice(items(n)) }),
	source("flux.FromSeq", func(_ *env, n int) F { return flux.FromSeq(slices.Values(items(n))) }),
	source("flux.FromChan", func(_ *env, n int) F { return flux.FromChan(filled(n)) }),
	source("flux.Create", func(e *env, n int) F { return flux.Create(e.produce(n)) }),
	op("flux.From Flux.Subscribe", 0, func(_ *env, f F) F { return flux.From(foreign{f}) }),

	op("Flux.Map", 0, func(e *env, f F) F { return f.Map(e.same) }),
	op("Flux.TryMap", 0, func(e *env, f F) F { return f.TryMap(e.call) }),
	op("Flux.Filter", 0, func(e *env, f F) F { return f.Filter(e.odd) }),
	op("Flux.Take", 0, func(_ *env, f F) F { return f.Take(3) }),
	op("Flux.DoOnNext", 0, func(e *env, f F) F { return f.DoOnNext(e.see) }),
	op("Flux.DoOnDiscard", 0, func(_ *env, f F) F { return f.DoOnDiscard(func(item) {}) }),
	op("Flux.DoOnDiscardReason", 0, func(_ *env, f F) F { return f.DoOnDiscardReason(func(item, millrace.DiscardReason) {}) }),
	op("Flux.ContextWrite", 0, func(e *env, f F) F { return f.ContextWrite(e.sameContext) }),
	op("Flux.Buffer", 2, func(_ *env, f F) flux.Flux[[]item] { return f.Buffer(3) }),
	op("Flux.CollectList", collects, func(_ *env, f F) mono.Mono[[]item] { return f.CollectList() }),
	op("Flux.Reduce", collects, func(e *env, f F) M { return f.Reduce(0, func(a, v item) item { e.use(a); return v }) }),

	op("flux.Concat", 0, func(e *env, f F) F { return flux.Concat(f, e.other()) }),
	op("flux.Merge", 512, func(e *env, f F) F { return flux.Merge(f, e.other()) }),
	op("Flux.ConcatMap", 0, func(e *env, f F) F { return f.ConcatMap(e.inner) }),
	op("Flux.ConcatMap", 0, func(e *env, f F) F { return f.ConcatMap(e.innerCall) }),
	op("Flux.FlatMap flux.Prefetch", 8, func(e *env, f F) F { return f.FlatMap(e.inner, 2, flux.Prefetch(4)) }),
	op("Flux.FlatMap flux.DelayErrors", 3, func(e *env, f F) F { return f.FlatMap(e.innerMono, 3, flux.DelayErrors()) }),
	op("Flux.FlatMapSequential", 64, func(e *env, f F) F { return f.FlatMapSequential(e.inner, 2) }),
	op("Flux.MapAsync", 3, func(e *env, f F) F { return f.MapAsync(e.call, 3) }),
	op("Flux.MapAsync", 3, func(e *env, f F) F { return f.MapAsync(e.call, 3, flux.DelayErrors()) }),
	op("Flux.MapAsyncUnordered", 3, func(e *env, f F) F { return f.MapAsyncUnordered(e.call, 3) }, unordered),

	op("Flux.SubscribeOn", 0, func(e *env, f F) F { return f.SubscribeOn(e.scheduler()) }),
	op("Flux.PublishOn", 256, func(e *env, f F) F { return f.PublishOn(e.scheduler()) }),
	op("Flux.PublishOn", 2, func(e *env, f F) F { return f.PublishOn(e.scheduler(), flux.Prefetch(2)) }),
	op("Flux.Timeout", 0, func(_ *env, f F) F { return f.Timeout(long) }, abandons),
	op("Flux.Retry", 0, func(_ *env, f F) F { return f.Retry(2) }, recovers),
	op("Flux.OnErrorReturn", 0, func(_ *env, f F) F { return f.OnErrorReturn(0) }, recovers),
	op("Flux.OnErrorResume", 0, func(e *env, f F) F { return f.OnErrorResume(func(error) F { return e.inner(0) }) }, recovers),

	source("mono.Just", func(*env, int) M { return mono.Just(item(0)) }),
	source("mono.Empty", func(*env, int) M { return mono.Empty[item]() }),
	source("mono.Never", func(*env, int) M { return mono.Never[item]() }, endless, silent),
	source("mono.Error", func(*env, int) M { return mono.Error[item](errPlanned) }, fails),
	source("mono.FromFunc", func(e *env, _ int) M { return mono.FromFunc(e.load) }),
	source("mono.Go", func(e *env, _ int) M { return mono.Go(e.load) }),
	op("mono.From Mono.Subscribe", 0, func(_ *env, f F) M { return mono.From(foreign{mono.From(f)}) }),

	monoOp("Mono.Map", 0, func(e *env, m M) M { return m.Map(e.same) }),
	monoOp("Mono.TryMap", 0, func(e *env, m M) M { return m.TryMap(e.call) }),
	monoOp("Mono.Filter", 0, func(e *env, m M) M { return m.Filter(e.odd) }),
	monoOp("Mono.FlatMap", 0, func(e *env, m M) M { return m.FlatMap(e.innerMono) }),
	monoOp("Mono.DoOnNext", 0, func(e *env, m M) M { return m.DoOnNext(e.see) }),
	monoOp("Mono.DoOnDiscard", 0, func(_ *env, m M) M { return m.DoOnDiscard(func(item) {}) }),
	monoOp("Mono.DoOnDiscardReason", 0, func(_ *env, m M) M { return m.DoOnDiscardReason(func(item, millrace.DiscardReason) {}) }),
	monoOp("Mono.ContextWrite", 0, func(e *env, m M) M { return m.ContextWrite(e.sameContext) }),
	monoOp("Mono.SubscribeOn", 0, func(e *env, m M) M { return m.SubscribeOn(e.scheduler()) }),
	monoOp("Mono.PublishOn", 1, func(e *env, m M) M { return m.PublishOn(e.scheduler()) }),
	monoOp("Mono.Timeout", 0, func(_ *env, m M) M { return m.Timeout(long) }, abandons),
	monoOp("Mono.Retry", 0, func(_ *env, m M) M { return m.Retry(2) }, recovers),
	monoOp("Mono.OnErrorReturn", 0, func(_ *env, m M) M { return m.OnErrorReturn(0) }, recovers),
	monoOp("Mono.OnErrorResume", 0, func(e *env, m M) M { return m.OnErrorResume(func(error) M { return e.innerMono(0) }) }, recovers),
)
