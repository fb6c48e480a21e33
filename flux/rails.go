package flux

import (
	"context"
	"log/slog"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/mono"
)

// Map applies [Flux.Map] to each rail.
func (p ParallelFlux[T]) Map[R any](fn func(T) R) ParallelFlux[R] {
	return p.each(func(rail Flux[T]) Flux[R] { return rail.Map(fn) })
}

// TryMap applies [Flux.TryMap] to each rail.
func (p ParallelFlux[T]) TryMap[R any](fn func(context.Context, T) (R, error)) ParallelFlux[R] {
	return p.each(func(rail Flux[T]) Flux[R] { return rail.TryMap(fn) })
}

// Filter applies [Flux.Filter] to each rail.
func (p ParallelFlux[T]) Filter[_ lazy](keep func(T) bool) ParallelFlux[T] {
	return p.each(func(rail Flux[T]) Flux[T] { return rail.Filter(keep) })
}

// FlatMap applies [Flux.FlatMap] to each rail.
func (p ParallelFlux[T]) FlatMap[R any, P millrace.Publisher[R]](fn func(T) P, concurrency int, options ...Option) ParallelFlux[R] {
	return p.each(func(rail Flux[T]) Flux[R] { return rail.FlatMap(fn, concurrency, options...) })
}

// ConcatMap applies [Flux.ConcatMap] to each rail.
func (p ParallelFlux[T]) ConcatMap[R any, P millrace.Publisher[R]](fn func(T) P, options ...Option) ParallelFlux[R] {
	return p.each(func(rail Flux[T]) Flux[R] { return rail.ConcatMap(fn, options...) })
}

// Collect applies [Flux.Collect] to each rail.
func (p ParallelFlux[T]) Collect[C any](create func() C, add func(C, T)) ParallelFlux[C] {
	return p.each(func(rail Flux[T]) mono.Mono[C] { return rail.Collect(create, add) })
}

// ReduceWith applies [Flux.ReduceWith] to each rail.
func (p ParallelFlux[T]) ReduceWith[A any](seed func() A, fn func(A, T) A) ParallelFlux[A] {
	return p.each(func(rail Flux[T]) mono.Mono[A] { return rail.ReduceWith(seed, fn) })
}

// DoOnNext applies [Flux.DoOnNext] to each rail.
func (p ParallelFlux[T]) DoOnNext[_ lazy](fn func(T)) ParallelFlux[T] {
	return p.each(func(rail Flux[T]) Flux[T] { return rail.DoOnNext(fn) })
}

// DoOnEach applies [Flux.DoOnEach] to each rail.
func (p ParallelFlux[T]) DoOnEach[_ lazy](fn func(Signal[T])) ParallelFlux[T] {
	return p.each(func(rail Flux[T]) Flux[T] { return rail.DoOnEach(fn) })
}

// DoOnError applies [Flux.DoOnError] to each rail.
func (p ParallelFlux[T]) DoOnError[_ lazy](fn func(error)) ParallelFlux[T] {
	return p.each(func(rail Flux[T]) Flux[T] { return rail.DoOnError(fn) })
}

// DoOnComplete applies [Flux.DoOnComplete] to each rail.
func (p ParallelFlux[T]) DoOnComplete[_ lazy](fn func()) ParallelFlux[T] {
	return p.each(func(rail Flux[T]) Flux[T] { return rail.DoOnComplete(fn) })
}

// DoOnCancel applies [Flux.DoOnCancel] to each rail.
func (p ParallelFlux[T]) DoOnCancel[_ lazy](fn func()) ParallelFlux[T] {
	return p.each(func(rail Flux[T]) Flux[T] { return rail.DoOnCancel(fn) })
}

// DoOnTerminate applies [Flux.DoOnTerminate] to each rail.
func (p ParallelFlux[T]) DoOnTerminate[_ lazy](fn func()) ParallelFlux[T] {
	return p.each(func(rail Flux[T]) Flux[T] { return rail.DoOnTerminate(fn) })
}

// DoAfterTerminate applies [Flux.DoAfterTerminate] to each rail.
func (p ParallelFlux[T]) DoAfterTerminate[_ lazy](fn func()) ParallelFlux[T] {
	return p.each(func(rail Flux[T]) Flux[T] { return rail.DoAfterTerminate(fn) })
}

// DoOnRequest applies [Flux.DoOnRequest] to each rail.
func (p ParallelFlux[T]) DoOnRequest[_ lazy](fn func(n int64)) ParallelFlux[T] {
	return p.each(func(rail Flux[T]) Flux[T] { return rail.DoOnRequest(fn) })
}

// DoOnSubscribe applies [Flux.DoOnSubscribe] to each rail.
func (p ParallelFlux[T]) DoOnSubscribe[_ lazy](fn func(context.Context)) ParallelFlux[T] {
	return p.each(func(rail Flux[T]) Flux[T] { return rail.DoOnSubscribe(fn) })
}

// Log applies [Flux.Log] to each rail.
func (p ParallelFlux[T]) Log[_ lazy](logger *slog.Logger, level slog.Level) ParallelFlux[T] {
	return p.each(func(rail Flux[T]) Flux[T] { return rail.Log(logger, level) })
}

// Checkpoint applies [Flux.Checkpoint] to each rail.
func (p ParallelFlux[T]) Checkpoint[_ lazy](label string) ParallelFlux[T] {
	return p.each(func(rail Flux[T]) Flux[T] { return rail.Checkpoint(label) })
}

// Name applies [Flux.Name] to each rail.
func (p ParallelFlux[T]) Name[_ lazy](name string) ParallelFlux[T] {
	return p.each(func(rail Flux[T]) Flux[T] { return rail.Name(name) })
}

// Tag applies [Flux.Tag] to each rail.
func (p ParallelFlux[T]) Tag[_ lazy](key, value string) ParallelFlux[T] {
	return p.each(func(rail Flux[T]) Flux[T] { return rail.Tag(key, value) })
}

// Hide applies [Flux.Hide] to each rail.
func (p ParallelFlux[T]) Hide[_ lazy]() ParallelFlux[T] {
	return p.each(func(rail Flux[T]) Flux[T] { return rail.Hide() })
}
