package flux

import (
	"github.com/millrace-go/millrace/operators"
	"github.com/millrace-go/millrace/schedulers"
)

// SubscribeOn runs the source and the stages above it on scheduler. Of several, the one
// nearest the source wins. The elements are still handled one at a time: for concurrency, use
// [Flux.MapAsync], or put SubscribeOn on the inner streams of [Flux.FlatMap].
func (f Flux[T]) SubscribeOn[_ lazy](scheduler schedulers.Scheduler) Flux[T] {
	return From(operators.SubscribeOn(f, scheduler))
}

// PublishOn runs the stages below it on scheduler, in order. It queues up to 256
// elements, or [Prefetch], and an error waits behind them. A rejection cancels
// the upstream and discards the queue.
func (f Flux[T]) PublishOn[_ lazy](scheduler schedulers.Scheduler, options ...Option) Flux[T] {
	return From(operators.PublishOn(f, scheduler, options...))
}
