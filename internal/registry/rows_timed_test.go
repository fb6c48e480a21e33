package registry

import (
	"time"

	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
)

type stamped struct {
	v  item
	at time.Duration
}

func (e *env) stamp(v item, _ time.Time) stamped   { e.hit(); return stamped{v: v} }
func (e *env) lap(v item, d time.Duration) stamped { e.hit(); return stamped{v, d} }
func (e *env) soon(item) mono.Mono[int]            { e.hit(); return e.after(2) }
func (e *env) notSoon(item) mono.Mono[int]         { e.hit(); return mono.Never[int]() }
func (e *env) third(v item) bool                   { e.hit(); return v%3 == 0 }
func (e *env) notThird(v item) bool                { e.hit(); return v%3 != 0 }

var _ = rows(
	source("flux.Interval", func(*env, int) flux.Flux[int64] { return flux.Interval(tick) }, endless),
	source("flux.IntervalAfter", func(*env, int) flux.Flux[int64] { return flux.IntervalAfter(0, tick) }, endless),
	source("mono.Delay", func(*env, int) mono.Mono[int64] { return mono.Delay(tick) }, waits),

	op("Flux.DelayElements", 0, func(_ *env, f F) F { return f.DelayElements(tick) }, waits),
	op("Flux.DelaySequence", 4, func(_ *env, f F) F { return f.DelaySequence(tick, flux.Prefetch(4)) }, waits),
	op("Flux.DelaySubscription", 0, func(_ *env, f F) F { return f.DelaySubscription(tick) }, waits),
	op("Flux.DelaySubscriptionUntil", 0, func(e *env, f F) F { return f.DelaySubscriptionUntil(e.after(1)) }, waits),
	monoOp("Mono.DelayElement", 0, func(_ *env, m M) M { return m.DelayElement(tick) }, waits),
	monoOp("Mono.DelaySubscription", 0, func(_ *env, m M) M { return m.DelaySubscription(tick) }, waits),
	monoOp("Mono.DelaySubscriptionUntil", 0, func(e *env, m M) M { return m.DelaySubscriptionUntil(e.after(1)) }, waits),

	op("Flux.TakeUntilOther", 0, func(e *env, f F) F { return f.TakeUntilOther(e.after(3)) }, lossy),
	op("Flux.TakeFor", 0, func(_ *env, f F) F { return f.TakeFor(long) }),
	op("Flux.SkipUntilOther", 0, func(e *env, f F) F { return f.SkipUntilOther(e.after(2)) }, lossy),
	op("Flux.SkipFor", 0, func(_ *env, f F) F { return f.SkipFor(2 * tick) }, lossy),
	op("Flux.TimeoutWhen", 0, func(e *env, f F) F { return f.TimeoutWhen(mono.Never[int](), e.notSoon) }),
	monoOp("Mono.TakeUntilOther", 0, func(e *env, m M) M { return m.TakeUntilOther(e.after(3)) }, lossy),
	monoOp("Mono.Take", 0, func(_ *env, m M) M { return m.Take(long) }),
	monoOp("Mono.TimeoutWhen", 0, func(_ *env, m M) M { return m.TimeoutWhen(mono.Delay(long)) }),

	op("Flux.Timed", 0, func(_ *env, f F) flux.Flux[flux.Timing[item]] { return f.Timed() }),
	op("Flux.Timestamp", 0, func(e *env, f F) flux.Flux[stamped] { return f.Timestamp(e.stamp) }),
	op("Flux.Elapsed", 0, func(e *env, f F) flux.Flux[stamped] { return f.Elapsed(e.lap) }),
	monoOp("Mono.Timed", 0, func(_ *env, m M) mono.Mono[flux.Timing[item]] { return m.Timed() }),
	monoOp("Mono.Timestamp", 0, func(e *env, m M) mono.Mono[stamped] { return m.Timestamp(e.stamp) }),
	monoOp("Mono.Elapsed", 0, func(e *env, m M) mono.Mono[stamped] { return m.Elapsed(e.lap) }),

	op("Flux.Sample", 3, func(_ *env, f F) F { return f.Sample(2 * tick) }, lossy),
	op("Flux.SampleBy", 3, func(e *env, f F) F { return f.SampleBy(e.ticks(2)) }, lossy),
	op("Flux.SampleFirst", 0, func(_ *env, f F) F { return f.SampleFirst(2 * tick) }, lossy),
	op("Flux.SampleTimeout", 3, func(e *env, f F) F { return f.SampleTimeout(e.soon) }, lossy),
	op("Flux.Debounce", 3, func(_ *env, f F) F { return f.Debounce(tick) }, lossy),
	op("Flux.Throttle", 3, func(_ *env, f F) F { return f.Throttle(2 * tick) }, lossy),

	op("Flux.LimitRate", 4, func(_ *env, f F) F { return f.LimitRate(4) }),
	op("Flux.OnBackpressureBuffer", 2, func(_ *env, f F) F { return f.OnBackpressureBuffer(2, flux.OverflowError) }, lossy, fails),
	op("Flux.OnBackpressureBuffer", 2, func(_ *env, f F) F { return f.OnBackpressureBuffer(2, flux.OverflowDropNewest) }, lossy),
	op("Flux.OnBackpressureBuffer", 2, func(_ *env, f F) F { return f.OnBackpressureBuffer(2, flux.OverflowDropOldest) }, lossy),
	op("Flux.OnBackpressureLatest", 1, func(_ *env, f F) F { return f.OnBackpressureLatest() }, lossy),
	op("Flux.OnBackpressureDrop", 0, func(_ *env, f F) F { return f.OnBackpressureDrop() }, lossy),
	op("Flux.OnBackpressureError", 0, func(_ *env, f F) F { return f.OnBackpressureError() }, lossy, fails),

	op("Flux.BufferTimeout", 3, func(_ *env, f F) flux.Flux[[]item] { return f.BufferTimeout(3, 2*tick) }),
	op("Flux.BufferUntil", 2, func(e *env, f F) flux.Flux[[]item] { return f.BufferUntil(e.third) }),
	op("Flux.BufferBefore", 3, func(e *env, f F) flux.Flux[[]item] { return f.BufferBefore(e.third) }),
	op("Flux.BufferWhile", 2, func(e *env, f F) flux.Flux[[]item] { return f.BufferWhile(e.notThird) }),
	op("Flux.BufferUntilChanged", 1, func(e *env, f F) flux.Flux[[]item] { return f.BufferUntilChanged(e.key) }),
	op("Flux.BufferSliding", 0, func(_ *env, f F) flux.Flux[[]item] { return f.BufferSliding(2, 3) }),
	op("Flux.BufferSliding", 0, func(_ *env, f F) flux.Flux[[]item] { return f.BufferSliding(3, 1) }, repeats),
	op("Flux.BufferBy", collects, func(e *env, f F) flux.Flux[[]item] { return f.BufferBy(e.ticks(2)) }, lossy),
	op("Flux.BufferEvery", collects, func(_ *env, f F) flux.Flux[[]item] { return f.BufferEvery(2 * tick) }, lossy),
	op("Flux.BufferWhen", collects, func(e *env, f F) flux.Flux[[]item] {
		return f.BufferWhen(flux.IntervalAfter(0, 2*tick), func(int64) mono.Mono[int] { e.hit(); return e.after(3) }, 8)
	}, lossy, repeats, unordered),
)
