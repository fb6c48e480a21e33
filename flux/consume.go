package flux

import (
	"context"
	"iter"

	"github.com/millrace-go/millrace/operators"
)

// ForEach calls fn with each element, one at a time, and returns when the stream has ended.
// Fn runs on the goroutine that brings the element. If it returns an error other than
// millrace.ErrSkip, ForEach cancels the stream and returns that error.
func (f Flux[T]) ForEach(ctx context.Context, fn func(T) error) error {
	return operators.ForEach(ctx, f, fn)
}

// ToSlice returns all the elements. If the stream fails, it returns those that came
// before the error too.
func (f Flux[T]) ToSlice(ctx context.Context) ([]T, error) { return operators.ToSlice(ctx, f) }

// Seq returns an iterator that subscribes each time it is used. The loop runs on the caller's
// goroutine. If the stream fails, the last pair has the error. Leaving the loop cancels the stream.
//
// It requests each element only when the loop is ready for it, so Seq itself holds none at a
// break. A stage above it that reads ahead, such as PublishOn or MapAsync, discards what it holds.
func (f Flux[T]) Seq[_ lazy](ctx context.Context) iter.Seq2[T, error] { return operators.Seq(ctx, f) }

// A Handle cancels or waits for a subscription made by [Flux.SubscribeFunc].
// Cancel stops it; Done and Wait tell when it and all its callbacks have ended.
// See [operators.Handle].
type Handle = operators.Handle

// SubscribeFunc requests all the elements, and calls onNext with each. Any callback may
// be nil; without onError, an error is logged. Stages that are not on a scheduler
// run within this call.
func (f Flux[T]) SubscribeFunc[_ lazy](ctx context.Context, onNext func(T), onError func(error), onComplete func()) Handle {
	return operators.SubscribeFunc(ctx, f, onNext, onError, onComplete)
}
