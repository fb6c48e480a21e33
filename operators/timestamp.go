package operators

import (
	"time"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/rule"
	"github.com/millrace-go/millrace/internal/stream"
)

// A Timing is an element with the moment at which it passed.
type Timing[T any] struct {
	Value             T
	At                time.Time
	Elapsed           time.Duration // since the element before or, for the first, the subscription
	SinceSubscription time.Duration
}

// Timed sends each element with its [Timing], as an E.
func Timed[T any, E Timing[T]](src millrace.Publisher[T]) millrace.Publisher[E] {
	return withTiming("Timed", src, func(t Timing[T]) E { return E(t) })
}

// Timestamp sends fn of each element and the time at which it came.
func Timestamp[T, R any](src millrace.Publisher[T], fn func(T, time.Time) R) millrace.Publisher[R] {
	if fn == nil {
		return missing[R]("Timestamp", "fn")
	}
	return stream.Apply[T, R]("Timestamp", stream.PlanOf(src), rule.Stamp[T, R](fn))
}

// Elapsed sends fn of each element and the time since the one before.
func Elapsed[T, R any](src millrace.Publisher[T], fn func(T, time.Duration) R) millrace.Publisher[R] {
	if fn == nil {
		return missing[R]("Elapsed", "fn")
	}
	return withTiming("Elapsed", src, func(t Timing[T]) R { return fn(t.Value, t.Elapsed) })
}

func withTiming[T, R any](name string, src millrace.Publisher[T], fn func(Timing[T]) R) millrace.Publisher[R] {
	return stream.NewRelay(meta.Stage{Name: name}, stream.PlanOf(src), func(r *stream.Relay[R]) func(T) bool {
		subscribed := time.Now()
		previous := subscribed
		return func(v T) bool {
			now := time.Now()
			timing := Timing[T]{v, now, now.Sub(previous), now.Sub(subscribed)}
			previous = now
			return r.Emit(fn(timing))
		}
	})
}
