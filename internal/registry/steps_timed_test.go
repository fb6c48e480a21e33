package registry

import (
	"cmp"
	"math"
	"slices"

	"github.com/millrace-go/millrace/flux"
)

func (e *env) addUp(a, b value) value { return e.total([]value{a, b}) }

func firstOfEach(in []int, n int) (out []int) {
	for batch := range slices.Chunk(in, n) {
		out = append(out, batch[0])
	}
	return out
}

func init() {
	steps = append(steps, []step{
		{"DelayElements", keepsOrder, func(_ *env, f V, _ int) V { return f.DelayElements(tick) }, unchanged},
		{"DelaySequence", keepsOrder, func(_ *env, f V, n int) V { return f.DelaySequence(tick, flux.Prefetch(n)) }, unchanged},
		{"DelaySubscription", keepsOrder, func(_ *env, f V, _ int) V { return f.DelaySubscription(tick) }, unchanged},
		{"TakeFor", keepsOrder, func(_ *env, f V, _ int) V { return f.TakeFor(long) }, unchanged},
		{"LimitRate", keepsOrder, func(_ *env, f V, n int) V { return f.LimitRate(n) }, unchanged},
		{"OnBackpressureBuffer", keepsOrder, func(_ *env, f V, _ int) V {
			return f.OnBackpressureBuffer(math.MaxInt, flux.OverflowError)
		}, unchanged},
		{"Or", keepsOrder, func(_ *env, f V, _ int) V { return flux.Never[value]().Or(f) }, unchanged},
		{"SwitchMap", keepsOrder, func(_ *env, f V, n int) V {
			return flux.Just(0).SwitchMap(func(int) V { return f }, flux.Prefetch(n))
		}, unchanged},
		{"CombineLatest2", keepsOrder, func(_ *env, f V, n int) V {
			return flux.CombineLatest2(f, flux.Just(n), func(v value, n int) value { return value{v.id, v.n + n} })
		}, added},
		{"WithLatestFrom", keepsOrder, func(_ *env, f V, n int) V {
			return f.WithLatestFrom(flux.Just(0, n), func(v value, n int) value { return value{v.id, v.n + n} })
		}, added},
		{"BufferTimeout", needsOrder, func(e *env, f V, n int) V { return f.BufferTimeout(n, long).Map(e.total) }, batchTotals},
		{"BufferSliding", needsOrder, func(e *env, f V, n int) V { return f.BufferSliding(1, n).Map(e.total) }, firstOfEach},
		{"MergeSequential", keepsOrder, func(e *env, f V, n int) V { return flux.MergeSequential(f, e.values(n, n, n)) }, withTail},
		{"MergeComparing", shuffles, func(e *env, f V, n int) V {
			return f.MergeComparingWith(e.values(n, n, n), func(a, b value) int { return cmp.Compare(a.n, b.n) })
		}, withTail},
		{"ZipWith", needsOrder, func(e *env, f V, n int) V {
			return f.ZipWith(e.values(n, slices.Repeat([]int{n}, n*n)...), e.addUp, flux.Prefetch(n))
		}, func(in []int, n int) []int { return added(in[:min(len(in), n*n)], n) }},
	}...)
}
