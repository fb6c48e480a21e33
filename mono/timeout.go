package mono

import (
	"time"

	"github.com/millrace-go/millrace/operators"
)

// Timeout fails with millrace.ErrTimeout when the value has not come within limit
// of being requested. Once it has, the wait for the end is limited too, but is no failure.
//
// It cancels the ctx of the callbacks above it and moves on, from the timer's
// goroutine. A callback keeps its slot and its permit until it really returns,
// and one that runs on the caller's own goroutine keeps the caller too.
func (m Mono[T]) Timeout[_ lazy](limit time.Duration) Mono[T] {
	return wrap(operators.Timeout(m.plan(), limit))
}
