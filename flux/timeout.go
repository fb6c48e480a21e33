package flux

import (
	"time"

	"github.com/millrace-go/millrace/operators"
)

// Timeout fails with millrace.ErrTimeout when the upstream leaves demand unmet
// for limit. The clock starts again after each element, and stands still while
// there is no demand or the consumer is busy.
//
// It cancels the ctx of the callbacks above it and moves on, from the timer's
// goroutine. A callback keeps its slot and its permit until it really returns,
// and one that runs on the caller's own goroutine keeps the caller too.
func (f Flux[T]) Timeout[_ lazy](limit time.Duration) Flux[T] {
	return From(operators.Timeout(f, limit))
}
