package registry

import (
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
)

// Operators that depend on each other in ways that random chains seldom hit.
var _ = rows(
	// A Goexit unwinds the hop's task, and the stream lives on.
	op("Flux.SubscribeOn", 512, func(e *env, f F) F {
		return flux.Merge(mono.FromFunc(e.load).OnErrorComplete(), f).SubscribeOn(e.scheduler())
	}, recovers, homeless, unordered),
	// An inner list is read in place, on the scheduler.
	op("Flux.ConcatMap", 256+256, func(e *env, f F) F { return f.PublishOn(e.scheduler()).ConcatMap(e.inner) }),
	// The stream of rails ends long before the source.
	op("Flux.Parallel", collects, func(e *env, f F) F {
		return f.PublishOn(e.scheduler()).TryMap(e.call).ConcatMap(e.innerMono).Parallel(2).Sequential()
	}, unordered),
	// The winner's first element runs the loser's release.
	op("flux.FirstWithSignal", 2, func(e *env, f F) F {
		return flux.FirstWithSignal(flux.Using(e.connect, func(*connection) F { return e.late() }, e.disconnect), f)
	}, homeless),
	// Stopping runs a callback, with an element in hand.
	op("Flux.Handle", 0, func(e *env, f F) F {
		return f.DoOnCancel(e.hit).Handle(func(v item, _ func(item)) (bool, error) { return v != 2, nil })
	}),
	op("Flux.TakeUntil", 0, func(e *env, f F) F { return f.DoOnCancel(e.hit).TakeUntil(func(v item) bool { return v == 2 }) }),
	// FlatMap subscribes to these stages only when the call fails.
	op("Flux.FlatMap", 3, func(e *env, f F) F {
		return f.FlatMap(func(v item) M { return e.innerCall(v).Timeout(long).Retry(1) }, 3)
	}, recovers, unordered),
	op("Flux.FlatMapSequential", 3, func(e *env, f F) F {
		return f.FlatMapSequential(func(v item) M {
			return e.innerCall(v).OnErrorResume(func(error) M { e.hit(); return e.otherMono().DoOnCancel(e.hit) })
		}, 3)
	}, recovers, unordered),
	// The windows are read outside the lease that they were made in.
	op("flux.Using", 8, func(e *env, f F) F {
		return together(flux.Using(e.connect, func(*connection) flux.Flux[F] { return f.Window(2, three) }, e.disconnect))
	}, unordered),
)
