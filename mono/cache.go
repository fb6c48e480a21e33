package mono

import (
	"time"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/operators"
)

// A Retention limits what [Mono.Cache] keeps.
type Retention = operators.Retention

// TTL keeps a result only for d after it has come.
func TTL(d time.Duration) Retention { return operators.TTL(d) }

// Cache is [Mono.Share] that keeps the value, or the lack of one, for ever or for a
// [TTL]. An error is not kept. The load goes on even if all its subscribers leave,
// so put a Timeout above the Cache if it may hang.
func (m Mono[T]) Cache[_ lazy](limits ...Retention) Mono[T] {
	return wrap(operators.CacheOne(m.plan(), limits...))
}

// CacheInvalidateIf is [Mono.Cache] that keeps a value until a subscriber finds it
// stale. Subscribers may call stale at the same time. An empty result is not kept.
func (m Mono[T]) CacheInvalidateIf[_ lazy](stale func(T) bool) Mono[T] {
	return wrap(operators.CacheInvalidateIf(m.plan(), stale))
}

// CacheInvalidateWhen is [Mono.Cache] that keeps a value until the stream that trigger makes
// of it sends an element or ends. That stream runs on a goroutine of its own, and its error goes
// to the dropped-error hook. An empty result is not kept.
func (m Mono[T]) CacheInvalidateWhen[U any, P millrace.Publisher[U]](trigger func(T) P) Mono[T] {
	return wrap(operators.CacheInvalidateWhen(m.plan(), trigger))
}
