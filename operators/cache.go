package operators

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/clock"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/hub"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/single"
	"github.com/millrace-go/millrace/internal/stream"
)

// A Retention limits what [Replay] and the caches keep.
type Retention struct {
	apply func(*retention, fault.Args) fault.Args
}

type retention struct {
	hub.Config
	ttl time.Duration
}

// shortestAge returns the lesser of TTL and MaxAge, or 0 if neither was given.
func (r retention) shortestAge() time.Duration {
	return min(cmp.Or(r.ttl, r.MaxAge), cmp.Or(r.MaxAge, r.ttl))
}

// History keeps only the last n elements.
func History(n int) Retention {
	return Retention{func(c *retention, args fault.Args) fault.Args {
		c.History = n
		return args.AtLeast("History", n, 0)
	}}
}

// TTL keeps things only for d.
func TTL(d time.Duration) Retention {
	return Retention{func(c *retention, args fault.Args) fault.Args {
		c.ttl = cmp.Or(d, hub.Instant)
		return args.AtLeast("TTL", d, 0)
	}}
}

// MaxAge keeps each element only for d, also while its source still runs.
func MaxAge(d time.Duration) Retention {
	return Retention{func(c *retention, args fault.Args) fault.Args {
		c.MaxAge = cmp.Or(d, hub.Instant)
		return args.AtLeast("MaxAge", d, 0)
	}}
}

func retain(name string, limits []Retention) (retention, error) {
	config, args := retention{Buffer: hopPrefetch, History: hub.Everything}, fault.Check(name)
	for _, limit := range limits {
		if args = args.Given("a Retention", limit.apply != nil); args.Err == nil {
			args = limit.apply(&config, args)
		}
	}
	return config, args.Err
}

// Replay returns a Connectable whose subscribers start with the past elements.
// A [TTL] counts for each element.
func Replay[T any](src millrace.Publisher[T], limits ...Retention) Connectable[T] {
	config, err := retain("Replay", limits)
	config.MaxAge = config.shortestAge()
	return newConnectable("Replay", src, config.Config, err)
}

// Cache runs src for its first subscriber, and replays it to the others. A failed
// run is forgotten at once, and a completed one after its [TTL].
func Cache[T any](src millrace.Publisher[T], limits ...Retention) millrace.Publisher[T] {
	config, err := retain("Cache", limits)
	terms := hub.Terms{Quorum: 1, Cache: cmp.Or(config.shortestAge(), hub.ForEver)}
	return newConnectable("Cache", src, config.Config, err).on(terms, fault.Check("Cache"))
}

// CacheOne is [Cache] for a source of at most one element. A hit is served in place.
func CacheOne[T any](src millrace.Publisher[T], limits ...Retention) millrace.Publisher[T] {
	config, err := retain("Cache", limits)
	if err != nil {
		return Error[T](err)
	}
	c := &valueCache[T]{keepsEmpty: true}
	if ttl := config.shortestAge(); ttl != 0 {
		c.stale = func(r *cachedResult[T]) bool { return clock.Now()-r.loaded >= ttl }
	}
	return c.over("Cache", src)
}

// CacheInvalidateIf is [CacheOne] that loads again when a subscriber finds the value stale.
func CacheInvalidateIf[T any](src millrace.Publisher[T], stale func(T) bool) millrace.Publisher[T] {
	if stale == nil {
		return missing[T]("CacheInvalidateIf", "stale")
	}
	c := &valueCache[T]{stale: func(r *cachedResult[T]) bool { return stale(r.value) }}
	return c.over("CacheInvalidateIf", src)
}

// CacheInvalidateWhen is [CacheOne] that forgets a value at the first signal of its trigger.
func CacheInvalidateWhen[T, U any, P millrace.Publisher[U]](src millrace.Publisher[T], trigger func(T) P) millrace.Publisher[T] {
	if trigger == nil {
		return missing[T]("CacheInvalidateWhen", "trigger")
	}
	c := new(valueCache[T])
	c.watch = func(value T) func(*scope.Scope, func()) {
		first := stream.Detach(stream.PlanOf(Take(trigger(value), 1)))
		return func(sc *scope.Scope, forget func()) {
			stream.SubscribeFunc(context.WithoutCancel(sc), first, nil, func(err error) {
				forget()
				sc.Report(err)
			}, forget)
		}
	}
	return c.over("CacheInvalidateWhen", src)
}

// A valueCache is one remembered result in front of a shared load.
type valueCache[T any] struct {
	result     atomic.Pointer[cachedResult[T]]
	keepsEmpty bool
	stale      func(*cachedResult[T]) bool
	watch      func(T) (start func(sc *scope.Scope, forget func()))
}

type cachedResult[T any] struct {
	node   *single.Node[T]
	value  T
	loaded time.Duration
}

func (c *valueCache[T]) over(name string, src millrace.Publisher[T]) millrace.Publisher[T] {
	load := stream.NewRelay(meta.Stage{Name: name}, stream.PlanOf(src), c.remember)
	// A subscriber can miss just before a load ends, so the next load looks again.
	shared := hub.NewShared(c.orElse(name, load), oneValue).Plan(name, hub.Terms{Quorum: 1, Once: true})
	return c.orElse(name, shared)
}

func (c *valueCache[T]) orElse(name string, miss *stream.Plan[T]) *stream.Plan[T] {
	return stream.FromNode(single.Either(name, c.hit, stream.ToNode(stream.MarkSingle(miss))))
}

// hit returns the result if there is one that is not stale.
func (c *valueCache[T]) hit() *single.Node[T] {
	r := c.result.Load()
	if r == nil {
		return nil
	}
	if c.stale == nil || !c.stale(r) {
		return r.node
	}
	c.result.CompareAndSwap(r, nil)
	return nil
}

// remember holds the value back until the load has completed and is stored.
func (c *valueCache[T]) remember(r *stream.Relay[T]) func(T) bool {
	result, found := &cachedResult[T]{node: single.Ended[T](nil)}, false
	r.OnEnd = func(outcome error) error {
		if found {
			r.Last(result.value)
		}
		if outcome == nil && (found || c.keepsEmpty) {
			c.store(r.Scope(), result)
		}
		return outcome
	}
	return func(v T) bool {
		result.node, result.value, found = single.Just(v), v, true
		return true
	}
}

func (c *valueCache[T]) store(sc *scope.Scope, result *cachedResult[T]) {
	if c.watch != nil {
		defer c.watch(result.value)(sc, func() { c.result.CompareAndSwap(result, nil) })
	}
	result.loaded = clock.Now()
	c.result.Store(result)
}
