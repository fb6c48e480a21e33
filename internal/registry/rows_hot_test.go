package registry

import (
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/sinks"
)

// fed returns the stream of a sink that has been given n items, or as many as are worth holding.
func fed(sink *sinks.Many[item], n int, policy ...sinks.Policy) F {
	for range min(n, 1<<16) {
		_ = sink.TryEmit(0)
	}
	_ = sink.Complete()
	return sink.Flux(policy...)
}

var _ = rows(
	op("Flux.MapAsyncByKey", 5, func(e *env, f F) F { return f.MapAsyncByKey(e.key, e.call, 2, flux.Prefetch(3)) }, unordered),

	op("Flux.Share", 3, func(_ *env, f F) F { return f.Share(flux.Prefetch(3)) }),
	op("Flux.ShareNext", 1, func(_ *env, f F) M { return f.ShareNext() }),
	op("Connectable.RefCount", 3, func(_ *env, f F) F { return f.Publish(flux.Prefetch(3)).RefCount(1, 0) }),
	op("Flux.Publish Connectable.AutoConnect", 3, func(_ *env, f F) F { return f.Publish(flux.Prefetch(3)).AutoConnect(1) }, hot),
	op("Flux.PublishWith", 3, func(e *env, f F) F {
		return f.PublishWith(func(shared F) F { e.hit(); return shared }, flux.Prefetch(3))
	}),
	op("Flux.Replay", collects, func(_ *env, f F) F { return f.Replay().RefCount(1, 0) }),
	op("Flux.Cache", collects, func(_ *env, f F) F { return f.Cache() }, hot),
	monoOp("Mono.Share", 1, func(_ *env, m M) M { return m.Share() }),
	monoOp("Mono.PublishWith", 1, func(e *env, m M) M { return m.PublishWith(func(shared M) M { e.hit(); return shared }) }),
	monoOp("Mono.Cache mono.TTL", 1, func(_ *env, m M) M { return m.Cache(mono.TTL(long)) }, hot),
	monoOp("Mono.CacheInvalidateIf", 1, func(e *env, m M) M { return m.CacheInvalidateIf(e.no) }, hot),
	monoOp("Mono.CacheInvalidateWhen", 1, func(e *env, m M) M {
		return m.CacheInvalidateWhen(func(item) M { e.hit(); return mono.Never[item]() })
	}, hot),
	testedBy("Connectable.Connect Connectable.Flux Connectable.Subscribe", "TestConnectEndsWithItsContext"),
	testedBy("flux.History flux.TTL", "TestReplayKeepsItsHistoryForItsTTL"),

	source("sinks.NewUnicast", func(_ *env, n int) F { return fed(sinks.NewUnicast[item](sinks.Buffer(n+1)), n) }, hot),
	source("sinks.NewMulticast", func(_ *env, n int) F { return fed(sinks.NewMulticast[item](sinks.Buffer(n+1)), n) }, hot),
	source("sinks.NewReplay", func(_ *env, n int) F { return fed(sinks.NewReplay[item](sinks.Everything), n) }, hot),
	source("sinks.Disconnect", func(_ *env, n int) F { return fed(sinks.NewReplay[item](n+1), n, sinks.Disconnect(1)) }, hot),
	source("sinks.NewOne", func(_ *env, n int) M {
		one := sinks.NewOne[item]()
		if n > 0 {
			_ = one.TryEmit(0)
		}
		_ = one.Complete()
		return one.Mono()
	}, hot),
)

var _ = rows(
	testedBy("Many.Emit Many.Flux Many.Complete sinks.Buffer", "TestEmitWaitsForRoomItsContextOrTheEnd"),
	testedBy("Many.TryEmit", "TestTryEmitIsTruthfulWhileTheSinkEnds"),
	testedBy("sinks.Drop", "TestABlockedSubscriberThatMayLoseElementsStallsNobody"),
	testedBy("sinks.RequireSubscriber sinks.Wait Many.Subscribers Many.Error", "TestRequireSubscriberRefusesWhileNobodyListens"),
	testedBy("One.TryEmit One.Complete One.Error One.Mono", "TestOneHasOneWinner"),
	testedBy("sinks.TTL", "TestReplayForgetsWhatHasExpired"),
)

var _ = rows(
	testedBy("Many.Error", "ExampleMany_Error"),
	testedBy("Many.Subscribers", "ExampleMany_Subscribers"),
	testedBy("sinks.RequireSubscriber", "ExampleRequireSubscriber"),
	testedBy("sinks.Wait", "ExampleWait"),
	testedBy("One.TryEmit One.Mono", "ExampleOne_TryEmit"),
	testedBy("One.Complete", "ExampleOne_Complete"),
	testedBy("One.Error", "ExampleOne_Error"),
)
