package flux

import (
	"context"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/operators"
	"github.com/millrace-go/millrace/schedulers"
)

// A ParallelFlux is a stream on a fixed number of rails. Each rail is a Flux, and
// each method applies the Flux operator of its name to every rail; any other goes
// through [ParallelFlux.TransformGroups]. After [ParallelFlux.RunOn], the callbacks of
// different rails run at the same time. The first error cancels all the rails.
type ParallelFlux[T any] struct {
	rails millrace.Publisher[Group[int, T]] // as a Flux, it would be an instantiation cycle
	count int
}

// Parallel deals the elements out to the given number of rails: in turn, passing
// over those that have no demand. It holds up to 256 elements, or [Prefetch], and the
// source runs on a goroutine of its own or on its scheduler.
func (f Flux[T]) Parallel[_ lazy](rails int, options ...Option) ParallelFlux[T] {
	return ParallelFlux[T]{operators.Parallel(f, rails, newGroup[int, T, Group[int, T]], options...), rails}
}

// ParallelFrom returns the ParallelFlux with each of the sources as a rail.
func ParallelFrom[T any](sources ...millrace.Publisher[T]) ParallelFlux[T] {
	rails := make([]Group[int, T], len(sources))
	for i, source := range sources {
		rails[i] = Group[int, T]{From(source), i}
	}
	return ParallelFlux[T]{operators.FromSlice(rails), len(rails)}
}

// Parallelism returns the number of rails.
func (p ParallelFlux[T]) Parallelism[_ lazy]() int { return p.count }

// Groups returns the rails, with their indexes as keys. One that has no subscriber
// gets no elements.
func (p ParallelFlux[T]) Groups[G Group[int, T]]() Flux[G] {
	return From(operators.Map(p.rails, func(rail Group[int, T]) G { return G(rail) }))
}

// TransformGroups replaces each rail, at subscription, by what fn makes of it.
func (p ParallelFlux[T]) TransformGroups[R any, P millrace.Publisher[R]](fn func(Group[int, T]) P) ParallelFlux[R] {
	if err := fault.Check("TransformGroups").Given("fn", fn != nil).Err; err != nil {
		return ParallelFlux[R]{operators.Error[Group[int, R]](err), p.count}
	}
	return ParallelFlux[R]{operators.Map(p.rails, func(rail Group[int, T]) Group[int, R] { return Group[int, R]{From(fn(rail)), rail.Key} }), p.count}
}

func (p ParallelFlux[T]) each[R any, P millrace.Publisher[R]](fn func(Flux[T]) P) ParallelFlux[R] {
	return p.TransformGroups(func(rail Group[int, T]) P { return fn(rail.Flux) })
}

// Transform returns what fn makes of p, so that a chain can use stages of your own.
func (p ParallelFlux[T]) Transform[R any](fn func(ParallelFlux[T]) ParallelFlux[R]) ParallelFlux[R] {
	if err := fault.Check("Transform").Given("fn", fn != nil).Err; err != nil {
		return ParallelFlux[R]{operators.Error[Group[int, R]](err), p.count}
	}
	return fn(p)
}

// As returns what fn makes of p, which need not be a stream.
func (p ParallelFlux[T]) As[R any](fn func(ParallelFlux[T]) R) R { return fn(p) }

// RunOn runs the stages below it on scheduler, one task for each rail. A rail keeps
// one element waiting, so uneven work spreads evenly; for work of under a microsecond,
// a larger [Prefetch] is faster.
func (p ParallelFlux[T]) RunOn[_ lazy](scheduler schedulers.Scheduler, options ...Option) ParallelFlux[T] {
	return p.each(func(rail Flux[T]) Flux[T] { return From(operators.RunOn(rail, scheduler, options...)) })
}

// Sequential merges the rails, in no order. It takes the options of [Flux.FlatMap].
func (p ParallelFlux[T]) Sequential[_ lazy](options ...Option) Flux[T] {
	return From(operators.FlatMap(p.rails, func(rail Group[int, T]) Flux[T] { return rail.Flux }, max(1, p.count), options...))
}

// Ordered merges rails that are each in the order of compare into one stream in that
// order, as [MergeComparing] does. It needs an element or the end from every rail.
func (p ParallelFlux[T]) Ordered[_ lazy](compare func(a, b T) int) Flux[T] {
	rails := operators.Map(p.rails, func(rail Group[int, T]) millrace.Publisher[T] { return rail.Flux })
	all := operators.CollectList[millrace.Publisher[T], []millrace.Publisher[T]](rails)
	return From(operators.ConcatMap(all, func(all []millrace.Publisher[T]) Flux[T] { return MergeComparing(compare, all...) }))
}

// Sorted collects and sorts each rail, and merges them.
func (p ParallelFlux[T]) Sorted[_ lazy](compare func(a, b T) int) Flux[T] {
	return p.each(func(rail Flux[T]) Flux[T] { return rail.Sort(compare) }).Ordered(compare)
}

// CollectSortedList is [ParallelFlux.Sorted] as one slice.
func (p ParallelFlux[T]) CollectSortedList[S []T](compare func(a, b T) int) mono.Mono[S] {
	return p.Sorted(compare).CollectList[S]()
}

// Reduce combines the elements of each rail, and then the results, in no order. It
// is empty if there are none.
func (p ParallelFlux[T]) Reduce[_ lazy](fn func(T, T) T) mono.Mono[T] {
	partial := p.each(func(rail Flux[T]) millrace.Publisher[T] { return operators.ReduceRail(rail, fn) })
	return mono.From(operators.ReduceRail(partial.Sequential(), fn))
}

// Then waits for every rail to complete, and goes on with next, as [Flux.Then] does.
func (p ParallelFlux[T]) Then[R any](next mono.Mono[R]) mono.Mono[R] {
	return p.Sequential().Then(next)
}

// Subscribe implements [millrace.Publisher], as [ParallelFlux.Sequential] does.
func (p ParallelFlux[T]) Subscribe(ctx context.Context, subscriber millrace.Subscriber[T]) {
	p.Sequential().Subscribe(ctx, subscriber)
}
