package mono

import (
	"context"
	"log/slog"

	"github.com/millrace-go/millrace/operators"
)

// A Listener watches one subscription for [Mono.Tap]. Any of its functions may be nil:
// OnRequest, OnNext, OnComplete, OnError, OnCancel, AfterTerminate and Finally.
// See [operators.Listener].
type Listener[T any] = operators.Listener[T]

// Tap calls create for each subscription, with its context, and shows that
// subscription's signals to the [Listener] that it returns.
func (m Mono[T]) Tap[_ lazy](create func(context.Context) Listener[T]) Mono[T] {
	return wrap(operators.Tap(m.plan(), create))
}

// Log writes a record for each signal, with the subscription's context: subscribe,
// request, next, complete, error and cancel. Name the stream with logger.With.
func (m Mono[T]) Log[_ lazy](logger *slog.Logger, level slog.Level) Mono[T] {
	return wrap(operators.Log(m.plan(), logger, level))
}
