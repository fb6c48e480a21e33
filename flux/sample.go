package flux

import (
	"time"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/operators"
)

// Sample sends, once a period, the latest element that has not been sent, and the
// last one on completion. It discards the others.
//
//	source   -ab--c-------d-|     period 4
//	result   ----b---c------(d|)
//
// It requests everything, and holds at most three elements. A sample that finds
// no demand waits until the next one replaces it.
func (f Flux[T]) Sample[_ lazy](period time.Duration) Flux[T] {
	return From(operators.Sample(f, period))
}

// SampleBy is [Flux.Sample] at each element of ticks. It completes when either
// stream does, and fails when either does.
func (f Flux[T]) SampleBy[U any](ticks millrace.Publisher[U]) Flux[T] {
	return From(operators.SampleBy(f, ticks))
}

// Debounce sends an element once quiet has passed without another, and the last
// one on completion. It discards the others, and holds what [Flux.Sample] does.
//
//	source   -a-b-----c-d|     quiet 3
//	result   ------b-----(d|)
func (f Flux[T]) Debounce[_ lazy](quiet time.Duration) Flux[T] {
	return From(operators.Debounce(f, quiet))
}

// SampleTimeout is [Flux.Debounce] whose wait ends when the stream that quiet makes
// of the element sends one or completes. An error of that stream fails the result.
func (f Flux[T]) SampleTimeout[U any, P millrace.Publisher[U]](quiet func(T) P) Flux[T] {
	return From(operators.SampleTimeout(f, quiet))
}

// Throttle sends an element at once, then the latest at most once a period, and
// the last one on completion. It discards the others, and holds what [Flux.Sample]
// does. To slow a stream down and lose nothing, use [Flux.DelayElements].
//
//	source   -abc-------d-e|     period 4
//	result   -a---c-----d--(e|)
func (f Flux[T]) Throttle[_ lazy](period time.Duration) Flux[T] {
	return From(operators.Throttle(f, period))
}

// SampleFirst sends an element at once, and discards those that come within period
// of it. It asks for one more in place of each.
//
//	source   -abc-------d-e|     period 4
//	result   -a---------d--|
func (f Flux[T]) SampleFirst[_ lazy](period time.Duration) Flux[T] {
	return From(operators.SampleFirst(f, period))
}
