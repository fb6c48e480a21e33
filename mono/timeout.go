package mono

import (
	"time"

	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/single"
)

// Timeout fails with millrace.ErrTimeout when the Mono has not ended within limit of being
// requested. The callbacks above it see that as the deadline of their ctx, so drivers pass it on.
//
// It sends the error from the timer's goroutine, without waiting for those callbacks. Each
// keeps its slot and its permit until it returns. Block cannot return before a callback that
// runs on its own goroutine does, so use [Go] for a function that ignores its ctx.
func (m Mono[T]) Timeout[_ lazy](limit time.Duration) Mono[T] {
	if err := fault.Check("Timeout").Positive("limit", limit).Err; err != nil {
		return Error[T](err)
	}
	return of(single.Timeout(m.node(), limit))
}

// TimeoutOr is [Mono.Timeout] that goes on with fallback when its own limit runs out.
// Every other error passes, also that of a Timeout above it.
func (m Mono[T]) TimeoutOr[_ lazy](limit time.Duration, fallback Mono[T]) Mono[T] {
	if err := fault.Check("TimeoutOr").Positive("limit", limit).Err; err != nil {
		return Error[T](err)
	}
	return of(single.TimeoutOr(m.node(), limit, fallback.node()))
}
