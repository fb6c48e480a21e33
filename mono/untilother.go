package mono

import (
	"time"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/operators"
)

// TakeUntilOther is empty, and cancels the upstream, if other sends an element or
// completes before the value has come. An error of other fails the Mono.
func (m Mono[T]) TakeUntilOther[U any](other millrace.Publisher[U]) Mono[T] {
	return wrap(operators.TakeUntilOther(m.plan(), other))
}

// Take is empty, and cancels the upstream, if the value has not come within d of the
// subscription. A blocking call still waits for the callbacks and releases above it.
// To stop waiting, use [Mono.Timeout].
func (m Mono[T]) Take[_ lazy](d time.Duration) Mono[T] {
	return wrap(operators.TakeOneFor(m.plan(), d))
}

// TimeoutWhen fails with millrace.ErrTimeout if deadline, which starts when the
// value is requested, sends an element or completes first. Unlike [Mono.Timeout],
// it waits for the callbacks that it cancels.
func (m Mono[T]) TimeoutWhen[U any](deadline millrace.Publisher[U]) Mono[T] {
	return wrap(operators.TimeoutWhen(m.plan(), deadline, func(T) Mono[U] { return Never[U]() }))
}
