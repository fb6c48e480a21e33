package registry

import (
	"cmp"
	"math"

	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
)

func (e *env) triple(a, b, c item) [3]item       { e.hit(); return [3]item{a, b, c} }
func (e *env) quadruple(a, b, c, d item) [4]item { e.hit(); return [4]item{a, b, c, d} }
func (e *env) ascending(a, b item) int           { e.hit(); return cmp.Compare(a, b) }

// late is a further source that loses a race against the main one, unless that hangs.
func (e *env) late() F { return e.other().DelaySubscription(5 * tick) }

type joinGroup struct {
	left   item
	rights []item
}

func zeroItems(yield func(item) bool) {
	for more := true; more; {
		more = yield(0)
	}
}

var _ = rows(
	op("Flux.ZipWith", 8, func(e *env, f F) flux.Flux[[2]item] { return f.ZipWith(e.other(), e.pair, flux.Prefetch(4)) }),
	op("Flux.ZipWith", 64, func(e *env, f F) flux.Flux[[2]item] { return f.ZipWith(e.other(), e.pair, flux.DelayErrors()) }),
	op("Flux.ZipWithIterable", 1, func(e *env, f F) flux.Flux[[2]item] { return f.ZipWithIterable(zeroItems, e.pair) }),
	op("flux.Zip", 64, func(e *env, f F) flux.Flux[[]item] { return flux.Zip(f, e.other()) }),
	op("flux.Zip2", 64, func(e *env, f F) flux.Flux[[2]item] { return flux.Zip2(f, e.other(), e.pair) }),
	op("flux.Zip3", 96, func(e *env, f F) flux.Flux[[3]item] { return flux.Zip3(f, e.other(), e.other(), e.triple) }),
	op("flux.Zip4", 128, func(e *env, f F) flux.Flux[[4]item] {
		return flux.Zip4(f, e.other(), e.other(), e.other(), e.quadruple)
	}),
	monoOp("Mono.ZipWith", 2, func(e *env, m M) mono.Mono[[2]item] { return m.ZipWith(e.otherMono(), e.pair) }),
	monoOp("Mono.ZipWhen", 0, func(e *env, m M) mono.Mono[[2]item] {
		return m.ZipWhen(func(item) M { e.hit(); return e.otherMono() }, e.pair)
	}),
	monoOp("mono.Zip", 2, func(e *env, m M) mono.Mono[[]item] { return mono.Zip(m, e.otherMono()) }),
	monoOp("mono.DelayErrors", 2, func(e *env, m M) mono.Mono[[2]item] { return mono.Zip2(m, e.otherMono(), e.pair, mono.DelayErrors()) }),
	monoOp("mono.ZipDelayError", 2, func(e *env, m M) mono.Mono[[]item] { return mono.ZipDelayError(m, e.otherMono()) }),
	monoOp("mono.Zip2", 2, func(e *env, m M) mono.Mono[[2]item] { return mono.Zip2(m, e.otherMono(), e.pair) }),
	monoOp("mono.Zip3", 3, func(e *env, m M) mono.Mono[[3]item] { return mono.Zip3(m, e.otherMono(), e.otherMono(), e.triple) }),
	monoOp("mono.Zip4", 4, func(e *env, m M) mono.Mono[[4]item] {
		return mono.Zip4(m, e.otherMono(), e.otherMono(), e.otherMono(), e.quadruple)
	}),

	op("flux.CombineLatest", 66, func(e *env, f F) flux.Flux[[]item] { return flux.CombineLatest(f, e.other()) }, lossy, repeats),
	op("flux.CombineLatest2", 33, func(e *env, f F) flux.Flux[[2]item] { return flux.CombineLatest2(f, mono.Just(item(0)), e.pair) }),
	op("flux.CombineLatest3", 99, func(e *env, f F) flux.Flux[[3]item] {
		return flux.CombineLatest3(f, e.other(), e.other(), e.triple)
	}, lossy, repeats),
	op("Flux.WithLatestFrom", 0, func(e *env, f F) flux.Flux[[2]item] { return f.WithLatestFrom(mono.Just(item(0)), e.pair) }),
	op("Flux.WithLatestFrom", 2, func(e *env, f F) flux.Flux[[2]item] { return f.WithLatestFrom(e.other(), e.pair) }, lossy, repeats),

	op("Flux.MergeWith", 512, func(e *env, f F) F { return f.MergeWith(e.other()) }, homeless),
	op("flux.MergeDelayError", 512, func(e *env, f F) F { return flux.MergeDelayError(f, e.other()) }),
	op("flux.MergeSequential", 512, func(e *env, f F) F { return flux.MergeSequential(f, e.other()) }),
	op("flux.MergeSequentialDelayError", 512, func(e *env, f F) F { return flux.MergeSequentialDelayError(f, e.other()) }),
	op("flux.MergeComparing", 64, func(e *env, f F) F { return flux.MergeComparing(e.ascending, f, e.other()) }),
	op("flux.MergeComparingDelayError", 64, func(e *env, f F) F { return flux.MergeComparingDelayError(e.ascending, f, e.other()) }),
	op("Flux.MergeComparingWith", 8, func(e *env, f F) F { return f.MergeComparingWith(e.other(), e.ascending, flux.Prefetch(4)) }, homeless),
	op("flux.MergePriority", 64, func(e *env, f F) F { return flux.MergePriority(e.ascending, f, e.other()) }),
	op("flux.MergePriorityDelayError", 64, func(e *env, f F) F { return flux.MergePriorityDelayError(e.ascending, f, e.other()) }),

	op("flux.FirstWithSignal", 2, func(e *env, f F) F { return flux.FirstWithSignal(f, e.other()) }),
	op("flux.FirstWithValue", 2, func(e *env, f F) F { return flux.FirstWithValue(f, e.other()) }, recovers, fails),
	op("Flux.Or", 1, func(e *env, f F) F { return e.late().Or(f) }, homeless),
	monoOp("mono.FirstWithSignal", 2, func(e *env, m M) M { return mono.FirstWithSignal(m, e.otherMono()) }),
	monoOp("mono.FirstWithValue", 2, func(e *env, m M) M { return mono.FirstWithValue(m, e.otherMono()) }, recovers),
	monoOp("Mono.Or", 2, func(e *env, m M) M { return m.Or(e.otherMono()) }, homeless),

	op("mono.When", 0, func(e *env, f F) mono.Mono[struct{}] { return mono.When(f, e.other()) }),
	op("mono.WhenDelayError", 0, func(e *env, f F) mono.Mono[struct{}] { return mono.WhenDelayError(f, e.other()) }),
	monoOp("Mono.And", 0, func(e *env, m M) mono.Mono[struct{}] { return m.And(e.other()) }, homeless),
	op("mono.SequenceEqual", collects, func(e *env, f F) mono.Mono[bool] { return mono.SequenceEqual(f, e.other()) }, consumes),
	op("mono.SequenceEqualFunc", 64, func(e *env, f F) mono.Mono[bool] {
		return mono.SequenceEqualFunc(f, e.other(), func(a, b item) bool {
			e.use(a)
			e.ledger.note(b, used)
			return true
		})
	}),

	op("Flux.SwitchMap", 5, func(e *env, f F) F { return f.SwitchMap(e.inner, flux.Prefetch(4)) }, lossy),
	op("flux.SwitchOnNext", 33, func(e *env, f F) F { return flux.SwitchOnNext(f.Map(e.inner)) }, lossy),
	op("Flux.Join", collects, func(e *env, f F) flux.Flux[[2]item] {
		return f.Join(e.other(), e.brief, e.brief, e.pair, math.MaxInt)
	}, lossy, repeats),
	op("Flux.GroupJoin", collects, func(e *env, f F) flux.Flux[joinGroup] {
		group := func(left item, rights []item) joinGroup { e.hit(); return joinGroup{left, rights} }
		return f.GroupJoin(e.other(), e.brief, e.brief, group, math.MaxInt)
	}, lossy, repeats),
)

// brief gives a span to two of the first items only, which keeps the pairs few.
func (e *env) brief(v item) mono.Mono[int64] {
	if e.hit(); v <= 8 && v%4 == 1 {
		return mono.Delay(2 * tick)
	}
	return mono.Empty[int64]()
}
