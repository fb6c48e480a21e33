package mono

import (
	"time"

	"github.com/millrace-go/millrace/operators"
)

// A Timing is a Value with the time At which it came, and the time Elapsed since the
// subscription. It is the same type as flux.Timing.
type Timing[T any] = operators.Timing[T]

// Timed has the value in a [Timing], with the time at which it came and how long that took.
func (m Mono[T]) Timed[E Timing[T]]() Mono[E] { return wrap(operators.Timed[T, E](m.plan())) }

// Timestamp has fn of the value and the time at which it came.
func (m Mono[T]) Timestamp[R any](fn func(T, time.Time) R) Mono[R] {
	return wrap(operators.Timestamp(m.plan(), fn))
}

// Elapsed has fn of the value and the time that it took since the subscription.
func (m Mono[T]) Elapsed[R any](fn func(T, time.Duration) R) Mono[R] {
	return wrap(operators.Elapsed(m.plan(), fn))
}
