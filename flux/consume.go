package flux

import (
	"context"
	"iter"

	"github.com/millrace-go/millrace/operators"
)

// ForEach calls fn with each element, where the chain delivers it, and returns
// when the stream has ended. An error from fn cancels the stream, and is returned.
func (f Flux[T]) ForEach(ctx context.Context, fn func(T) error) error {
	return operators.ForEach(ctx, f, fn)
}

// ToSlice returns all the elements: with an error, those that came before it.
func (f Flux[T]) ToSlice(ctx context.Context) ([]T, error) { return operators.ToSlice(ctx, f) }

// Seq returns an iterator that subscribes each time it is used, and runs the loop
// on the caller's goroutine. A failure is its last pair; leaving the loop cancels
// the stream.
//
// It asks for one element at a time, or for up to 64 if the chain starts on a scheduler,
// or ends in a PublishOn and stages such as Map and Filter, which hold nothing. A
// DoOnDiscard rules out both, and a Prefetch below the default the second.
func (f Flux[T]) Seq[_ lazy](ctx context.Context) iter.Seq2[T, error] { return operators.Seq(ctx, f) }

// A Handle cancels or waits for a subscription made by [Flux.SubscribeFunc].
// Cancel stops it; Done and Wait tell when it and all its callbacks have ended.
// See [operators.Handle].
type Handle = operators.Handle

// SubscribeFunc subscribes with unbounded demand. Any callback may be nil; without
// onError, an error is also logged. Work that no scheduler moves away runs within
// this call.
func (f Flux[T]) SubscribeFunc[_ lazy](ctx context.Context, onNext func(T), onError func(error), onComplete func()) Handle {
	return operators.SubscribeFunc(ctx, f, onNext, onError, onComplete)
}
