package flux

import (
	"time"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/operators"
)

// TakeUntilOther sends the elements until other sends one or completes. Then it
// cancels both and completes. An error of other fails the stream.
//
//	source   -a--b--c--d
//	other    -------x
//	result   -a--b--|
//
// It requests no more than its demand, and at most 256 at a time.
func (f Flux[T]) TakeUntilOther[U any](other millrace.Publisher[U]) Flux[T] {
	return From(operators.TakeUntilOther(f, other))
}

// TakeFor is [Flux.TakeUntilOther] that stops d after the subscription.
func (f Flux[T]) TakeFor[_ lazy](d time.Duration) Flux[T] { return From(operators.TakeFor(f, d)) }

// SkipUntilOther discards the elements until other sends one or completes. An
// error of other fails the stream. It requests no more than its demand, at most
// 256 at a time, and one more for each that it discards.
func (f Flux[T]) SkipUntilOther[U any](other millrace.Publisher[U]) Flux[T] {
	return From(operators.SkipUntilOther(f, other))
}

// SkipFor is [Flux.SkipUntilOther] that starts to send d after the subscription.
func (f Flux[T]) SkipFor[_ lazy](d time.Duration) Flux[T] { return From(operators.SkipFor(f, d)) }

// TimeoutWhen fails with millrace.ErrTimeout when a deadline sends an element or
// completes before the next element has come. The deadline of the first element
// is first, and next makes each later one from the element before. A deadline is
// subscribed to only once there is demand.
//
// Unlike [Flux.Timeout], it waits for the callbacks that it cancels. It requests
// no more than its demand, and at most 256 at a time.
func (f Flux[T]) TimeoutWhen[U any, P millrace.Publisher[U]](first millrace.Publisher[U], next func(T) P) Flux[T] {
	return From(operators.TimeoutWhen(f, first, next))
}
