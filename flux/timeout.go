package flux

import (
	"time"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/operators"
)

// Timeout fails with millrace.ErrTimeout when a requested element has not come within limit.
// The clock starts again after each element, and stands still while there is no demand or
// the consumer is busy.
//
// It cancels the ctx of the callbacks above it, and sends the error from the timer's goroutine
// without waiting for them. A callback keeps its slot and its permit until it returns. If it
// runs on the goroutine of a blocking call, that call cannot return before it does.
func (f Flux[T]) Timeout[_ lazy](limit time.Duration) Flux[T] {
	return From(operators.Timeout(f, limit))
}

// TimeoutFirst is [Flux.Timeout] for the first element only. Later ones may take any time.
func (f Flux[T]) TimeoutFirst[_ lazy](limit time.Duration) Flux[T] {
	return From(operators.TimeoutFirst(f, limit))
}

// TimeoutTotal is [Flux.Timeout] for the whole stream, from the first request to the end.
// Its clock never stands still, so a slow consumer uses the time up too. If that happens
// while the consumer has an element, the error follows when it returns.
func (f Flux[T]) TimeoutTotal[_ lazy](limit time.Duration) Flux[T] {
	return From(operators.TimeoutTotal(f, limit))
}

// TimeoutOr is [Flux.Timeout] that goes on with fallback when its own limit runs out.
// Every other error passes, also that of a Timeout above it.
func (f Flux[T]) TimeoutOr[_ lazy](limit time.Duration, fallback millrace.Publisher[T]) Flux[T] {
	return From(operators.TimeoutOr(f, limit, fallback))
}
