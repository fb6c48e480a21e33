package registry

import (
	"context"
	"slices"
	"time"

	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/schedulers"
)

// A value is a number that the model predicts, with an item that the ledger follows.
type value struct {
	id item
	n  int
}

type V = flux.Flux[value]

type ordering int

const (
	keepsOrder ordering = iota
	shuffles
	needsOrder // its result depends on the order of its input
)

// A step is an operator beside its model. Both take the same n, from 1 to 5.
type step struct {
	name  string
	order ordering
	apply func(e *env, f V, n int) V
	model func(in []int, n int) []int
}

func unchanged(in []int, _ int) []int { return in }

func each(fn func(v, n int) []int) func([]int, int) []int {
	return func(in []int, n int) (out []int) {
		for _, v := range in {
			out = append(out, fn(v, n)...)
		}
		return out
	}
}

var (
	added    = each(func(v, n int) []int { return []int{v + n} })
	expanded = each(func(v, n int) []int { return []int{v, v + 1, v + 2}[:(v+n)%4] })
)

// values sends numbers, on a scheduler that depends on where.
func (e *env) values(where int, numbers ...int) V {
	f := flux.FromSlice(numbers).Map(func(n int) value { return value{e.next(), n} })
	if e.bare {
		list := make([]value, len(numbers))
		for i, n := range numbers {
			list[i].n = n
		}
		f = flux.Just(list...)
	}
	switch where % 4 {
	case 1:
		return f.SubscribeOn(e.pool)
	case 2:
		return f.PublishOn(e.pool, flux.Prefetch(2))
	}
	return f
}

func (e *env) expand(n int) func(value) V {
	return func(v value) V {
		e.use(v.id)
		return e.values(v.n/4, expanded([]int{v.n}, n)...)
	}
}

func (e *env) addLater(n int) func(value) mono.Mono[value] {
	return func(v value) mono.Mono[value] {
		e.use(v.id)
		return mono.FromFunc(func(context.Context) (value, error) { return value{e.next(), v.n + n}, nil }).SubscribeOn(e.pool)
	}
}

func addSlowly(n int) func(context.Context, value) (value, error) {
	return func(_ context.Context, v value) (value, error) {
		time.Sleep(time.Duration(v.n%3) * tick)
		return value{v.id, v.n + n}, nil
	}
}

// total uses up a batch, and returns the sum of its numbers.
func (e *env) total(batch []value) value {
	sum := value{id: e.next()}
	for _, v := range batch {
		e.use(v.id)
		sum.n += v.n
	}
	return sum
}

func sum(in []int) (total int) {
	for _, v := range in {
		total += v
	}
	return total
}

func batchTotals(in []int, n int) (out []int) {
	for batch := range slices.Chunk(in, n) {
		out = append(out, sum(batch))
	}
	return out
}

func withTail(in []int, n int) []int { return slices.Concat(in, []int{n, n}) }

func band(n int) func(value) int    { return func(v value) int { return v.n / n } }
func residue(n int) func(value) int { return func(v value) int { return v.n % n } }

var steps = []step{
	{"Map", keepsOrder, func(_ *env, f V, n int) V { return f.Map(func(v value) value { return value{v.id, v.n + n} }) }, added},
	{"TryMap", keepsOrder, func(_ *env, f V, n int) V { return f.TryMap(addSlowly(n)) }, added},
	{"Filter", keepsOrder, func(_ *env, f V, n int) V { return f.Filter(func(v value) bool { return v.n%(n+1) > 0 }) },
		each(func(v, n int) []int { return []int{v}[:min(1, v%(n+1))] })},
	{"Take", needsOrder, func(_ *env, f V, n int) V { return f.Take(n * n) }, func(in []int, n int) []int { return in[:min(len(in), n*n)] }},
	{"Buffer", needsOrder, func(e *env, f V, n int) V { return f.Buffer(n).Map(e.total) }, batchTotals},
	{"CollectList", keepsOrder, func(e *env, f V, _ int) V { return flux.From(f.CollectList().Map(e.total)) },
		func(in []int, _ int) []int { return []int{sum(in)} }},
	{"Concat", keepsOrder, func(e *env, f V, n int) V { return flux.Concat(f, e.values(n, n, n)) }, withTail},
	{"Merge", shuffles, func(e *env, f V, n int) V { return flux.Merge(f, e.values(n, n, n)) }, withTail},
	{"ConcatMap", keepsOrder, func(e *env, f V, n int) V { return f.ConcatMap(e.expand(n)) }, expanded},
	{"ConcatMap of Monos", keepsOrder, func(e *env, f V, n int) V { return f.ConcatMap(e.addLater(n)) }, added},
	{"FlatMap", shuffles, func(e *env, f V, n int) V { return f.FlatMap(e.expand(n), n, flux.Prefetch(n)) }, expanded},
	{"FlatMap of Monos", shuffles, func(e *env, f V, n int) V { return f.FlatMap(e.addLater(n), n) }, added},
	{"FlatMapSequential", keepsOrder, func(e *env, f V, n int) V { return f.FlatMapSequential(e.expand(n), n) }, expanded},
	{"MapAsync", keepsOrder, func(_ *env, f V, n int) V { return f.MapAsync(addSlowly(n), n) }, added},
	{"MapAsyncUnordered", shuffles, func(_ *env, f V, n int) V { return f.MapAsyncUnordered(addSlowly(n), n) }, added},
	{"SubscribeOn", keepsOrder, func(e *env, f V, _ int) V { return f.SubscribeOn(e.pool) }, unchanged},
	{"SubscribeOn Single", keepsOrder, func(_ *env, f V, _ int) V { return f.SubscribeOn(schedulers.Single()) }, unchanged},
	{"PublishOn", keepsOrder, func(e *env, f V, n int) V { return f.PublishOn(e.pool, flux.Prefetch(n)) }, unchanged},
	{"PublishOn Single", keepsOrder, func(_ *env, f V, _ int) V { return f.PublishOn(schedulers.Single()) }, unchanged},
	{"PublishOn Parallel", keepsOrder, func(_ *env, f V, _ int) V { return f.PublishOn(schedulers.Parallel()) }, unchanged},
	{"Timeout", keepsOrder, func(_ *env, f V, _ int) V { return f.Timeout(long) }, unchanged},
	{"Retry", keepsOrder, func(_ *env, f V, _ int) V { return f.Retry(0) }, unchanged},
	{"Skip", needsOrder, func(_ *env, f V, n int) V { return f.Skip(n) }, func(in []int, n int) []int { return in[min(len(in), n):] }},
	{"SkipLast", needsOrder, func(_ *env, f V, n int) V { return f.SkipLast(n) }, func(in []int, n int) []int { return in[:max(0, len(in)-n)] }},
	{"TakeLast", needsOrder, func(_ *env, f V, n int) V { return f.TakeLast(n) }, func(in []int, n int) []int { return in[max(0, len(in)-n):] }},
	{"TakeWhile", needsOrder, func(_ *env, f V, n int) V { return f.TakeWhile(func(v value) bool { return v.n < 9*n }) },
		func(in []int, n int) []int {
			return in[:slices.IndexFunc(append(slices.Clone(in), 9*n), func(v int) bool { return v >= 9*n })]
		}},
	{"DistinctUntilChanged", needsOrder, func(_ *env, f V, n int) V { return f.DistinctUntilChanged(band(n)) },
		func(in []int, n int) []int {
			return slices.CompactFunc(slices.Clone(in), func(a, b int) bool { return a/n == b/n })
		}},
	{"Sort", keepsOrder, func(_ *env, f V, _ int) V { return f.Sort(func(a, b value) int { return a.n - b.n }) },
		func(in []int, _ int) []int { return slices.Sorted(slices.Values(in)) }},
	{"BufferTimeout", keepsOrder, func(_ *env, f V, n int) V { return f.BufferTimeout(n, 2*tick).FlatMapIterable(flux.Self) }, unchanged},
	{"BufferUntilChanged", keepsOrder, func(_ *env, f V, n int) V { return f.BufferUntilChanged(band(n)).ConcatMap(flux.FromSlice[value]) }, unchanged},
	{"Window", needsOrder, func(e *env, f V, n int) V {
		return f.Window(n).ConcatMap(func(w V) mono.Mono[value] { return w.CollectList().Map(e.total) })
	}, batchTotals},
	{"WindowTimeout", keepsOrder, func(_ *env, f V, n int) V { return f.WindowTimeout(n, 2*tick).FlatMapSequential(flux.Self, 2) }, unchanged},
	{"GroupBy", shuffles, func(_ *env, f V, n int) V {
		return f.GroupBy(residue(n)).FlatMap(func(g flux.Group[int, value]) V { return g.Flux }, n)
	}, unchanged},
	{"MapAsyncByKey", shuffles, func(_ *env, f V, n int) V { return f.MapAsyncByKey(residue(3), addSlowly(n), n) }, added},
	{"Parallel", shuffles, func(e *env, f V, n int) V { return f.Parallel(n).RunOn(e.pool).Sequential() }, unchanged},
	{"MergeSequential", keepsOrder, func(e *env, f V, n int) V { return flux.MergeSequential(f, e.values(n, n, n)) }, withTail},
	{"ZipWith", needsOrder, func(_ *env, f V, n int) V {
		return f.ZipWith(flux.Range(0, 10*n), func(v value, _ int) value { return v })
	}, func(in []int, n int) []int { return in[:min(len(in), 10*n)] }},
	{"LimitRate", keepsOrder, func(_ *env, f V, n int) V { return f.LimitRate(n) }, unchanged},
	{"OnBackpressureBuffer", keepsOrder, func(_ *env, f V, _ int) V { return f.OnBackpressureBuffer(2000, flux.OverflowError) }, unchanged},
	{"DelayElements", keepsOrder, func(_ *env, f V, _ int) V { return f.DelayElements(tick) }, unchanged},
	{"DelaySequence", keepsOrder, func(_ *env, f V, n int) V { return f.DelaySequence(time.Duration(n) * tick) }, unchanged},
	{"Materialize", keepsOrder, func(_ *env, f V, _ int) V { return flux.Dematerialize(f.Materialize()) }, unchanged},
	{"foreign", keepsOrder, func(_ *env, f V, _ int) V { return flux.From(foreignOf[value]{f}) }, unchanged},
}
