package mono

import (
	"time"

	"github.com/millrace-go/millrace/internal/rule"
	"github.com/millrace-go/millrace/internal/single"
	"github.com/millrace-go/millrace/operators"
)

// A Timing is a Value with the time At which it came, and the time Elapsed since the
// subscription. It is the same type as flux.Timing.
type Timing[T any] = operators.Timing[T]

// Timed has the value in a [Timing], with the time at which it came and how long that took.
func (m Mono[T]) Timed[E Timing[T]]() Mono[E] {
	return of(single.Timed[T, E]("Timed", m.node(), stopwatch[T, E]{}))
}

type stopwatch[T any, E Timing[T]] struct{}

func (stopwatch[T, E]) Since(v T, subscribed time.Time) E {
	now := time.Now()
	return E(Timing[T]{Value: v, At: now, Elapsed: now.Sub(subscribed), SinceSubscription: now.Sub(subscribed)})
}

// Timestamp has fn of the value and the time at which it came.
func (m Mono[T]) Timestamp[R any](fn func(T, time.Time) R) Mono[R] {
	if fn == nil {
		return missing[R]("Timestamp", "fn")
	}
	return of(single.Transform[T, R]("Timestamp", m.node(), rule.Stamp[T, R](fn)))
}

// Elapsed has fn of the value and the time that it took since the subscription.
func (m Mono[T]) Elapsed[R any](fn func(T, time.Duration) R) Mono[R] {
	if fn == nil {
		return missing[R]("Elapsed", "fn")
	}
	return of(single.Timed[T, R]("Elapsed", m.node(), single.Elapsed[T, R](fn)))
}
