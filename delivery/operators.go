package delivery

import (
	"context"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/schedulers"
)

// Map is [flux.Flux.Map].
func (f Flow[T]) Map[R any](fn func(T) R) Flow[R] {
	return f.then(func(r *run, in flux.Flux[item[T]]) flux.Flux[item[R]] {
		switch {
		case fn == nil:
			return in.Map[item[R]](nil)
		case r.windsDown:
			return attempting(r, "Map", in, func(value T) (R, bool) { return fn(value), true })
		}
		return in.Map(func(it item[T]) item[R] { return item[R]{fn(shown(it)), it.receipt} })
	})
}

// TryMap is [flux.Flux.TryMap]. A value that fn skips with millrace.ErrSkip is finished.
func (f Flow[T]) TryMap[R any](fn func(context.Context, T) (R, error)) Flow[R] {
	return f.then(func(r *run, in flux.Flux[item[T]]) flux.Flux[item[R]] { return in.TryMap(attempt(r, fn)) })
}

// Filter is [flux.Flux.Filter]. A value that it drops is finished.
func (f Flow[T]) Filter[_ lazy](keep func(T) bool) Flow[T] {
	return f.then(func(r *run, in flux.Flux[item[T]]) flux.Flux[item[T]] {
		switch {
		case keep == nil:
			return in.Filter(nil)
		case r.windsDown:
			return attempting(r, "Filter", in, func(value T) (T, bool) { return value, keep(value) })
		}
		return in.Filter(func(it item[T]) bool {
			kept := keep(shown(it))
			if !kept {
				it.receipt.release()
			}
			return kept
		})
	})
}

// DoOnNext is [flux.Flux.DoOnNext].
func (f Flow[T]) DoOnNext[_ lazy](fn func(T)) Flow[T] {
	return f.then(func(r *run, in flux.Flux[item[T]]) flux.Flux[item[T]] {
		switch {
		case fn == nil:
			return in.DoOnNext(nil)
		case r.windsDown:
			return attempting(r, "DoOnNext", in, func(value T) (T, bool) { fn(value); return value, true })
		}
		return in.DoOnNext(func(it item[T]) { fn(shown(it)) })
	})
}

// MapAsync is [flux.Flux.MapAsync].
func (f Flow[T]) MapAsync[R any](fn func(context.Context, T) (R, error), concurrency int, options ...flux.Option) Flow[R] {
	return f.thenConcurrent(concurrency, func(r *run, in flux.Flux[item[T]]) flux.Flux[item[R]] {
		return in.MapAsync(attempt(r, fn), concurrency, options...)
	})
}

// MapAsyncUnordered is [flux.Flux.MapAsyncUnordered].
func (f Flow[T]) MapAsyncUnordered[R any](fn func(context.Context, T) (R, error), concurrency int, options ...flux.Option) Flow[R] {
	return f.thenConcurrent(concurrency, func(r *run, in flux.Flux[item[T]]) flux.Flux[item[R]] {
		in, shares := share(r, in, concurrency)
		return in.MapAsyncUnordered(shares.calling(attempt(r, fn)), concurrency, options...)
	})
}

// MapAsyncByKey is [flux.Flux.MapAsyncByKey]. The next value of a key also waits for
// the failure handler of the one before.
func (f Flow[T]) MapAsyncByKey[K comparable, R any](key func(T) K, fn func(context.Context, T) (R, error), concurrency int, options ...flux.Option) Flow[R] {
	if err := fault.Check("MapAsyncByKey").Given("key", key != nil).Given("fn", fn != nil).Err; err != nil {
		return Error[R](err)
	}
	return f.thenConcurrent(concurrency, func(r *run, in flux.Flux[item[T]]) flux.Flux[item[R]] {
		in, shares := share(r, in, concurrency)
		return in.MapAsyncByKey(keying(r, key), shares.calling(attempt(r, fn)), concurrency, options...)
	})
}

// FlatMap is [flux.Flux.FlatMap]. A value is finished when its inner stream has completed
// and all the values of that are finished. So retries, timeouts and fallbacks go inside fn,
// where only the last outcome counts.
func (f Flow[T]) FlatMap[R any, P millrace.Publisher[R]](fn func(T) P, concurrency int, options ...flux.Option) Flow[R] {
	return f.thenConcurrent(concurrency, func(r *run, in flux.Flux[item[T]]) flux.Flux[item[R]] {
		in, shares := share(r, in, concurrency)
		return in.FlatMap(shares.expanding(expand[T, R](r, fn)), concurrency, options...)
	})
}

// FlatMapSequential is [Flow.FlatMap] that sends the inner streams in the order of their values.
func (f Flow[T]) FlatMapSequential[R any, P millrace.Publisher[R]](fn func(T) P, concurrency int, options ...flux.Option) Flow[R] {
	return f.thenConcurrent(concurrency, func(r *run, in flux.Flux[item[T]]) flux.Flux[item[R]] {
		return in.FlatMapSequential(expand[T, R](r, fn), concurrency, options...)
	})
}

// ConcatMap is [Flow.FlatMap] that runs one inner stream at a time, and reads nothing ahead.
func (f Flow[T]) ConcatMap[R any, P millrace.Publisher[R]](fn func(T) P, options ...flux.Option) Flow[R] {
	return f.thenConcurrent(1, func(r *run, in flux.Flux[item[T]]) flux.Flux[item[R]] {
		return in.ConcatMap(expand[T, R](r, fn), options...)
	})
}

// PublishOn is [flux.Flux.PublishOn].
func (f Flow[T]) PublishOn[_ lazy](scheduler schedulers.Scheduler, options ...flux.Option) Flow[T] {
	return f.then(func(_ *run, in flux.Flux[item[T]]) flux.Flux[item[T]] { return in.PublishOn(scheduler, options...) })
}
