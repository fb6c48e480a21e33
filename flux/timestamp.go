package flux

import (
	"time"

	"github.com/millrace-go/millrace/operators"
)

// A Timing is an element, as Value, with the time At which it passed, the time
// Elapsed since the one before, and the time SinceSubscription.
type Timing[T any] = operators.Timing[T]

// Timed sends each element in a [Timing].
func (f Flux[T]) Timed[E Timing[T]]() Flux[E] { return From(operators.Timed[T, E](f)) }

// Timestamp sends fn of each element and the time at which it came.
func (f Flux[T]) Timestamp[R any](fn func(T, time.Time) R) Flux[R] {
	return From(operators.Timestamp(f, fn))
}

// Elapsed sends fn of each element and the time since the one before or, for the
// first, since the subscription.
func (f Flux[T]) Elapsed[R any](fn func(T, time.Duration) R) Flux[R] {
	return From(operators.Elapsed(f, fn))
}
