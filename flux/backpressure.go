package flux

import "github.com/millrace-go/millrace/operators"

// An Overflow says what a full [Flux.OnBackpressureBuffer] does with one more element.
type Overflow = operators.Overflow

// The policies of [Flux.OnBackpressureBuffer].
const (
	OverflowError      = operators.OverflowError      // discard all, and fail at once with millrace.ErrOverflow
	OverflowDropNewest = operators.OverflowDropNewest // discard the element that arrives
	OverflowDropOldest = operators.OverflowDropOldest // discard the element that has waited longest
)

// LimitRate requests n elements, and more each time three quarters of them have
// been sent on, whatever the demand. It holds at most n, and an error waits behind them.
func (f Flux[T]) LimitRate[_ lazy](n int) Flux[T] { return From(operators.LimitRate(f, n)) }

// OnBackpressureBuffer requests everything, and queues up to size elements that
// find no demand. Beyond that, policy applies. Up to 256 more may wait if they were
// requested and the consumer is busy. An error of the upstream waits behind the queue.
//
// A consumer that runs on the producer's goroutine slows it down all the same: put
// a [Flux.PublishOn] between this stage and a slow consumer.
func (f Flux[T]) OnBackpressureBuffer[_ lazy](size int, policy Overflow) Flux[T] {
	return From(operators.OnBackpressureBuffer(f, size, policy))
}

// OnBackpressureLatest is [Flux.OnBackpressureBuffer] that keeps only the latest element.
func (f Flux[T]) OnBackpressureLatest[_ lazy]() Flux[T] {
	return From(operators.OnBackpressureLatest(f))
}

// OnBackpressureDrop requests everything, and discards the elements that find no demand.
func (f Flux[T]) OnBackpressureDrop[_ lazy]() Flux[T] { return From(operators.OnBackpressureDrop(f)) }

// OnBackpressureError requests everything. An element that finds no demand is
// discarded, and fails the stream with millrace.ErrOverflow.
func (f Flux[T]) OnBackpressureError[_ lazy]() Flux[T] { return From(operators.OnBackpressureError(f)) }
