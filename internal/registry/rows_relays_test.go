package registry

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
)

func (e *env) hitWith(ctx context.Context) {
	if err := e.try(ctx); err != nil {
		panic(err)
	}
}

// hitAnywhere is hit for a callback that runs wherever the subscriber calls from.
func (e *env) hitAnywhere() {
	if e.fault.site == inCallback {
		e.hit()
	}
}

func (e *env) listener(ctx context.Context) flux.Listener[item] {
	e.hitWith(ctx)
	return flux.Listener[item]{OnNext: e.see, OnComplete: e.hit}
}

func (e *env) compare(a, b item) int { e.hit(); return cmp.Compare(b, a) }
func (e *env) newer(a, b item) item  { e.use(a); return b }
func (e *env) zero() item            { e.hit(); return 0 }
func (e *env) isThree(v item) bool   { e.hit(); return v == 3 }
func (e *env) early(v item) bool     { e.hit(); return v < 3 }

func (e *env) emitOdd(v item, emit func(item)) error {
	if e.odd(v) {
		emit(v)
	}
	return nil
}

// children gives two of the first three items two children each.
func (e *env) children(v item) F {
	if e.early(v) {
		return e.stream(2, nil)
	}
	return flux.Empty[item]()
}

type connection struct{}

func (e *env) connect(ctx context.Context) (*connection, error) {
	if err := e.try(ctx); err != nil {
		return nil, err
	}
	e.open.Add(1)
	return new(connection), nil
}

func (e *env) disconnect(ctx context.Context, _ *connection) error {
	e.open.Add(-1)
	return e.try(ctx)
}

func (e *env) disconnectLater(c *connection, _ error) mono.Mono[struct{}] {
	return e.after(1).Then(mono.FromRunnable(func(ctx context.Context) error { return e.disconnect(ctx, c) }))
}

func (e *env) twoRounds(rounds flux.Flux[flux.Round]) flux.Flux[flux.Round] {
	e.hit()
	return rounds.Take(2)
}

func (e *env) twoSlowRounds(rounds millrace.Publisher[flux.Round]) millrace.Publisher[int] {
	return e.twoRounds(flux.From(rounds)).ConcatMap(func(flux.Round) mono.Mono[int] { return e.after(1) })
}

// lagByOne is an operator of one's own that holds an element.
func (e *env) lagByOne(out *flux.Emitter[item]) flux.Handlers[item] {
	var held []item
	flush := func() error {
		e.hit()
		out.Emit(held...)
		held = nil
		return nil
	}
	return flux.Handlers[item]{
		OnNext: func(v item) error {
			if err := cmp.Or(e.try(out.Context()), flush()); err != nil {
				return err
			}
			held = append(held, v)
			out.StartTimer(2 * tick)
			return nil
		},
		OnTimer:    flush,
		OnComplete: flush,
		OnClose:    func(error) { out.Discard(held) },
	}
}

var _ = rows(
	op("Flux.Transform", 0, func(e *env, f F) F { return f.Transform(func(x F) F { return x.Map(e.same) }) }),
	op("Flux.TransformDeferred", 0, func(e *env, f F) F {
		return f.TransformDeferred(func(ctx context.Context, x F) F { e.hitWith(ctx); return x })
	}),
	op("Flux.As", 0, func(e *env, f F) F { return f.As(func(x F) F { return x.Map(e.same) }) }),
	op("Flux.MapNotNull", 0, func(e *env, f F) F { return f.MapNotNull(func(v item) (item, bool) { return v, e.odd(v) }) }),
	op("Flux.OfType", 0, func(_ *env, f F) F { return f.OfType[item]() }),
	op("Flux.Cast", 0, func(_ *env, f F) F { return f.Cast[item]() }),
	op("Flux.Hide", 0, func(_ *env, f F) F { return f.Hide() }),
	op("Flux.DefaultIfEmpty", 0, func(_ *env, f F) F { return f.DefaultIfEmpty(0) }),
	op("Flux.OnErrorMap", 0, func(e *env, f F) F {
		return f.OnErrorMap(func(err error) error { e.hit(); return fmt.Errorf("mapped: %w", err) })
	}),
	op("Flux.OnErrorComplete", 0, func(_ *env, f F) F { return f.OnErrorComplete() }, recovers),
	op("Flux.DoFirst", 0, func(e *env, f F) F { return f.DoFirst(e.hit) }),
	op("Flux.DoOnSubscribe", 0, func(e *env, f F) F { return f.DoOnSubscribe(e.hitWith) }),
	op("Flux.DoOnRequest", 0, func(e *env, f F) F { return f.DoOnRequest(func(int64) { e.hitAnywhere() }) }),
	op("Flux.DoOnCancel", 0, func(e *env, f F) F { return f.DoOnCancel(e.hitAnywhere) }),
	op("Flux.DoOnError", 0, func(e *env, f F) F { return f.DoOnError(func(error) { e.hit() }) }),
	op("Flux.DoOnTerminate", 0, func(e *env, f F) F { return f.DoOnTerminate(e.hit) }),
	op("Flux.DoAfterTerminate", 0, func(e *env, f F) F { return f.DoAfterTerminate(e.hit) }),
	op("Flux.DoFinally", 0, func(e *env, f F) F { return f.DoFinally(func(error) { e.hit() }) }),
	op("Flux.DoOnEach", 0, func(e *env, f F) F { return f.DoOnEach(func(flux.Signal[item]) { e.hit() }) }),
	op("Flux.Tap", 0, func(e *env, f F) F { return f.Tap(e.listener) }),
	op("Flux.Log", 0, func(_ *env, f F) F { return f.Log(slog.New(slog.DiscardHandler), slog.LevelInfo) }),
	op("Flux.CancelOn", 0, func(e *env, f F) F { return f.CancelOn(e.pool) }),
	op("Flux.FilterWhen", 0, func(e *env, f F) F { return f.FilterWhen(func(v item) mono.Mono[bool] { return mono.Just(e.odd(v)) }) }),
	op("Flux.FilterWhen", 0, func(e *env, f F) F {
		return f.FilterWhen(func(v item) mono.Mono[bool] { return e.after(1).ThenReturn(e.odd(v)) })
	}, waits),
	op("Flux.DelayUntil", 0, func(e *env, f F) F { return f.DelayUntil(func(item) mono.Mono[int] { e.hit(); return e.after(1) }) }, waits),
)

var _ = rows(
	monoOp("Mono.Transform", 0, func(e *env, m M) M { return m.Transform(func(x M) M { return x.Map(e.same) }) }),
	monoOp("Mono.TransformDeferred", 0, func(e *env, m M) M {
		return m.TransformDeferred(func(ctx context.Context, x M) M { e.hitWith(ctx); return x })
	}),
	monoOp("Mono.As", 0, func(e *env, m M) M { return m.As(func(x M) M { return x.Map(e.same) }) }),
	monoOp("Mono.MapNotNull", 0, func(e *env, m M) M { return m.MapNotNull(func(v item) (item, bool) { return v, e.odd(v) }) }),
	monoOp("Mono.OfType", 0, func(_ *env, m M) M { return m.OfType[item]() }),
	monoOp("Mono.Cast", 0, func(_ *env, m M) M { return m.Cast[item]() }),
	monoOp("Mono.Hide", 0, func(_ *env, m M) M { return m.Hide() }),
	monoOp("Mono.DefaultIfEmpty", 0, func(_ *env, m M) M { return m.DefaultIfEmpty(0) }),
	monoOp("Mono.OnErrorMap", 0, func(e *env, m M) M {
		return m.OnErrorMap(func(err error) error { e.hit(); return fmt.Errorf("mapped: %w", err) })
	}),
	monoOp("Mono.OnErrorComplete", 0, func(_ *env, m M) M { return m.OnErrorComplete() }, recovers),
	monoOp("Mono.DoFirst", 0, func(e *env, m M) M { return m.DoFirst(e.hit) }),
	monoOp("Mono.DoOnSubscribe", 0, func(e *env, m M) M { return m.DoOnSubscribe(e.hitWith) }),
	monoOp("Mono.DoOnRequest", 0, func(e *env, m M) M { return m.DoOnRequest(func(int64) { e.hitAnywhere() }) }),
	monoOp("Mono.DoOnCancel", 0, func(e *env, m M) M { return m.DoOnCancel(e.hitAnywhere) }),
	monoOp("Mono.DoOnError", 0, func(e *env, m M) M { return m.DoOnError(func(error) { e.hit() }) }),
	monoOp("Mono.DoOnTerminate", 0, func(e *env, m M) M { return m.DoOnTerminate(e.hit) }),
	monoOp("Mono.DoAfterTerminate", 0, func(e *env, m M) M { return m.DoAfterTerminate(e.hit) }),
	monoOp("Mono.DoFinally", 0, func(e *env, m M) M { return m.DoFinally(func(error) { e.hit() }) }),
	monoOp("Mono.DoOnEach", 0, func(e *env, m M) M { return m.DoOnEach(func(flux.Signal[item]) { e.hit() }) }),
	monoOp("Mono.Tap", 0, func(e *env, m M) M { return m.Tap(e.listener) }),
	monoOp("Mono.Log", 0, func(_ *env, m M) M { return m.Log(slog.New(slog.DiscardHandler), slog.LevelInfo) }),
	monoOp("Mono.CancelOn", 0, func(e *env, m M) M { return m.CancelOn(e.pool) }),
	monoOp("Mono.FilterWhen", 0, func(e *env, m M) M { return m.FilterWhen(func(v item) mono.Mono[bool] { return mono.Just(e.odd(v)) }) }),
	monoOp("Mono.FilterWhen", 0, func(e *env, m M) M {
		return m.FilterWhen(func(v item) mono.Mono[bool] { return e.after(1).ThenReturn(e.odd(v)) })
	}, waits),
	monoOp("Mono.DelayUntil", 0, func(e *env, m M) M { return m.DelayUntil(func(item) mono.Mono[int] { e.hit(); return e.after(1) }) }, waits),
)

var _ = rows(
	op("flux.Defer", 0, func(e *env, f F) F { return flux.Defer(func(ctx context.Context) F { e.hitWith(ctx); return f }) }),
	op("flux.Using", 0, func(e *env, f F) F {
		return flux.Using(e.connect, func(*connection) F { e.hit(); return f }, e.disconnect)
	}),
	op("flux.UsingWhen", 0, func(e *env, f F) F {
		return flux.UsingWhen(mono.FromFunc(e.connect), func(*connection) F { e.hit(); return f }, e.disconnectLater)
	}, waits),
	op("Flux.DrainOn", 0, func(e *env, f F) F { return f.DrainOn(e.ctx) }),
	op("flux.DeadLetter", 0, func(e *env, f F) F {
		return f.TryMap(flux.DeadLetter(e.call, func(context.Context, item, error) error { return nil }))
	}, recovers),
	op("flux.DeadLetter", 3, func(e *env, f F) F {
		return f.MapAsync(flux.DeadLetter(e.call, func(context.Context, item, error) error { return nil }), 3)
	}, recovers),
	op("Flux.Skip", 0, func(_ *env, f F) F { return f.Skip(2) }),
	op("Flux.SkipWhile", 0, func(e *env, f F) F { return f.SkipWhile(e.early) }),
	op("Flux.SkipUntil", 0, func(e *env, f F) F { return f.SkipUntil(e.isThree) }),
	op("Flux.SkipLast", 2, func(_ *env, f F) F { return f.SkipLast(2) }),
	op("Flux.TakeWhile", 0, func(e *env, f F) F { return f.TakeWhile(e.early) }),
	op("Flux.TakeUntil", 0, func(e *env, f F) F { return f.TakeUntil(e.isThree) }),
	op("Flux.TakeLast", 2, func(_ *env, f F) F { return f.TakeLast(2) }),
	op("Flux.Distinct", 0, func(e *env, f F) F { return f.Distinct(e.key) }),
	op("Flux.DistinctUntilChanged flux.Self", 0, func(_ *env, f F) F { return f.DistinctUntilChanged(flux.Self) }),
	op("Flux.DistinctUntilChanged", 0, func(e *env, f F) F { return f.DistinctUntilChanged(e.yes) }),
	op("Flux.Next", 0, func(_ *env, f F) M { return f.Next() }),
	op("Flux.ElementAt", 0, func(_ *env, f F) M { return f.ElementAt(2) }, fails),
	op("Flux.Last", 1, func(_ *env, f F) M { return f.Last() }, fails),
	op("Flux.Single", 1, func(_ *env, f F) M { return f.Single() }, fails),
	op("Flux.SingleOrEmpty", 1, func(_ *env, f F) M { return f.SingleOrEmpty() }, fails),
	op("Flux.Handle", 0, func(e *env, f F) F {
		return f.Handle(func(v item, emit func(item)) (bool, error) { return v != 4, e.emitOdd(v, emit) })
	}),
	op("Flux.Index", 0, func(_ *env, f F) flux.Flux[flux.Indexed[item]] { return f.Index() }),
	op("Flux.Scan", 0, func(e *env, f F) F { return f.Scan(0, func(_, v item) item { return e.same(v) }) }),
	op("Flux.ScanWith", 0, func(e *env, f F) F { return f.ScanWith(e.zero, func(_, v item) item { return e.same(v) }) }),
	op("Flux.FlatMapIterable Flux.ConcatMapIterable", 2, func(e *env, f F) F {
		return f.FlatMapIterable(func(v item) []item { return []item{e.same(v), e.next(), e.next()} })
	}),
	op("Flux.Sort", collects, func(e *env, f F) F { return f.Sort(e.compare) }),
	op("Flux.Operate", 2, func(e *env, f F) F { return f.Operate("lagByOne", e.lagByOne) }),
	op("Flux.StartWith", 0, func(_ *env, f F) F { return f.StartWith(0, 0) }),
	op("Flux.ConcatWith", 0, func(e *env, f F) F { return f.ConcatWith(e.other()) }),
	op("Flux.ConcatWithValues", 0, func(_ *env, f F) F { return f.ConcatWithValues(0, 0) }),
	op("flux.ConcatDelayError", 0, func(e *env, f F) F { return flux.ConcatDelayError(f, e.other()) }),
	op("Flux.ConcatMap", 0, func(e *env, f F) F { return f.ConcatMap(e.inner, flux.DelayErrors()) }),
	op("Flux.SwitchIfEmpty", 0, func(e *env, f F) F { return f.SwitchIfEmpty(e.other()) }),
	op("Flux.IgnoreElements", 0, func(_ *env, f F) M { return f.IgnoreElements() }),
	op("mono.IgnoreElements", 0, func(_ *env, f F) M { return mono.IgnoreElements(f) }),
	op("Flux.Then", 0, func(e *env, f F) M { return f.Then(e.otherMono()) }),
	op("Flux.ThenMany", 0, func(e *env, f F) F { return f.ThenMany(e.other()) }),
	op("Flux.ThenEmpty", 0, func(e *env, f F) mono.Mono[struct{}] { return f.ThenEmpty(e.other()) }),
	op("Flux.Expand", 0, func(e *env, f F) F { return f.Expand(e.children) }),
	op("Flux.ExpandDeep", 0, func(e *env, f F) F { return f.ExpandDeep(e.children) }),
	op("Flux.Materialize", 0, func(_ *env, f F) flux.Flux[flux.Signal[item]] { return f.Materialize() }, recovers),
	op("flux.Dematerialize", 0, func(_ *env, f F) F { return flux.Dematerialize(f.Materialize()) }),
	op("Flux.SwitchOnFirst", 1, func(e *env, f F) F {
		return f.SwitchOnFirst(func(_ flux.Signal[item], all F) F { e.hit(); return all.Map(e.same) })
	}),
	op("Flux.Repeat", 0, func(_ *env, f F) F { return f.Repeat(2) }),
	op("Flux.RetryWhen", 0, func(e *env, f F) F { return f.RetryWhen(e.twoRounds) }, recovers),
	op("Flux.RepeatWhen", 0, func(e *env, f F) F { return f.RepeatWhen(e.twoRounds) }),
	op("Flux.DoOnComplete", 0, func(e *env, f F) F { return f.DoOnComplete(e.hit) }),
	op("Flux.ReduceWith", collects, func(e *env, f F) M { return f.ReduceWith(e.zero, e.newer) }),
	op("Flux.Collect", collects, func(e *env, f F) mono.Mono[map[item]item] {
		return f.Collect(func() map[item]item { return map[item]item{} }, func(all map[item]item, v item) { all[v] = e.same(v) })
	}),
	op("Flux.CollectSortedList", collects, func(e *env, f F) mono.Mono[[]item] { return f.CollectSortedList(e.compare) }),
	op("Flux.CollectMap", collects, func(e *env, f F) mono.Mono[map[int]item] { return f.CollectMap(e.key) }),
	op("Flux.CollectMultimap", collects, func(e *env, f F) mono.Mono[map[int][]item] { return f.CollectMultimap(e.key) }),
	op("Flux.Count", 0, func(_ *env, f F) mono.Mono[int64] { return f.Count() }),
	op("Flux.All", 0, func(e *env, f F) mono.Mono[bool] { return f.All(e.early) }),
	op("Flux.Any", 0, func(e *env, f F) mono.Mono[bool] { return f.Any(e.isThree) }),
	op("flux.HasElement", 0, func(_ *env, f F) mono.Mono[bool] { return flux.HasElement(f, 3) }),
	op("Flux.HasElements", 0, func(_ *env, f F) mono.Mono[bool] { return f.HasElements() }),
	op("flux.Sum", collects, func(_ *env, f F) M { return flux.Sum(f) }, consumes, repeats),
	op("flux.Min", collects, func(_ *env, f F) M { return flux.Min(f) }, consumes),
	op("flux.Max", collects, func(_ *env, f F) M { return flux.Max(f) }, consumes),
	op("flux.Average", collects, func(_ *env, f F) mono.Mono[float64] { return flux.Average(f) }, consumes),
)

var _ = rows(
	monoOp("mono.Defer", 0, func(e *env, m M) M { return mono.Defer(func(ctx context.Context) M { e.hitWith(ctx); return m }) }),
	monoOp("mono.Using", 0, func(e *env, m M) M {
		return mono.Using(e.connect, func(*connection) M { e.hit(); return m }, e.disconnect)
	}),
	monoOp("mono.UsingWhen", 0, func(e *env, m M) M {
		return mono.UsingWhen(mono.FromFunc(e.connect), func(*connection) M { e.hit(); return m }, e.disconnectLater)
	}, waits),
	monoOp("flux.FlatMapMany", 0, func(e *env, m M) F { return flux.FlatMapMany(m, e.inner) }),
	monoOp("Mono.Single", 0, func(_ *env, m M) M { return m.Single() }, fails),
	monoOp("Mono.SingleOptional", 0, func(_ *env, m M) mono.Mono[*item] { return m.SingleOptional() }, consumes),
	monoOp("Mono.HasElement", 0, func(_ *env, m M) mono.Mono[bool] { return m.HasElement() }),
	monoOp("Mono.Handle", 0, func(e *env, m M) M { return m.Handle(e.emitOdd) }),
	monoOp("Mono.SwitchIfEmpty", 0, func(e *env, m M) M { return m.SwitchIfEmpty(e.otherMono()) }),
	monoOp("Mono.IgnoreElement", 0, func(_ *env, m M) M { return m.IgnoreElement() }),
	monoOp("Mono.Then", 0, func(e *env, m M) M { return m.Then(e.otherMono()) }),
	monoOp("Mono.ThenReturn", 0, func(_ *env, m M) M { return m.ThenReturn(item(0)) }),
	monoOp("Mono.ThenEmpty", 0, func(e *env, m M) mono.Mono[struct{}] { return m.ThenEmpty(e.other()) }),
	monoOp("Mono.Materialize", 0, func(_ *env, m M) mono.Mono[mono.Signal[item]] { return m.Materialize() }, recovers),
	monoOp("mono.Dematerialize", 0, func(_ *env, m M) M { return mono.Dematerialize(m.Materialize()) }),
	monoOp("Mono.RetryWhen", 0, func(e *env, m M) M { return m.RetryWhen(e.twoSlowRounds) }, recovers),
	monoOp("Mono.RepeatWhenEmpty", 0, func(e *env, m M) M { return m.RepeatWhenEmpty(e.twoSlowRounds) }),
	monoOp("Mono.DoOnSuccess", 0, func(e *env, m M) M { return m.DoOnSuccess(func(item, bool) { e.hit() }) }),
)

var _ = rows(
	source("flux.Generate", func(e *env, n int) F {
		return flux.Generate(n, func(ctx context.Context, left *int) (item, bool, error) {
			if *left--; *left < 0 {
				return 0, false, nil
			}
			v, err := e.load(ctx)
			return v, true, err
		})
	}),
	source("mono.JustOrEmpty", func(_ *env, n int) M { return mono.JustOrEmpty(item(0), n > 0) }),
	source("mono.FromSupplier", func(e *env, _ int) M { return mono.FromSupplier(func() item { e.hit(); return e.next() }) }),
	source("mono.FromRunnable", func(e *env, _ int) mono.Mono[struct{}] { return mono.FromRunnable(e.try) }),
	source("mono.Create", func(e *env, _ int) M {
		return mono.Create(func(ctx context.Context, done func(item, error)) { done(e.load(ctx)) })
	}),
	source("mono.Create", func(e *env, _ int) M {
		return mono.Create(func(_ context.Context, done func(item, error)) { go done(e.next(), nil) })
	}),
	source("mono.FromFuture Mono.ToFuture", func(e *env, _ int) M { return mono.FromFuture(mono.Just(item(0)).ToFuture(e.ctx)) }),
	testedBy("Flux.BlockFirst Flux.BlockLast Mono.BlockOptional", "TestBlockingForms"),
	testedBy("Flux.SubscribeWith Mono.SubscribeWith", "TestSubscribeWithReturnsItsSubscriber"),
)
