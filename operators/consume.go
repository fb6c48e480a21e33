package operators

import (
	"context"
	"iter"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/stream"
)

// A Handle controls a subscription made by [SubscribeFunc]. Cancel stops it.
// Done is closed, and Wait returns, once it has ended and all its callbacks have
// returned. Wait gives nil, the stream's error, or context.Canceled after Cancel.
type Handle interface {
	Cancel()
	Done() <-chan struct{}
	Wait() error
}

// SubscribeFunc runs src with unbounded demand. Any callback may be nil; without
// onError, an error is also logged.
func SubscribeFunc[T any](ctx context.Context, src millrace.Publisher[T], onNext func(T), onError func(error), onComplete func()) Handle {
	return stream.SubscribeFunc(ctx, stream.PlanOf(src), onNext, onError, onComplete)
}

// Block runs src to its end and returns its last element, or ErrEmpty.
func Block[T any](ctx context.Context, src millrace.Publisher[T]) (T, error) {
	return stream.Block(ctx, stream.PlanOf(src))
}

// ToSlice runs src to its end and returns its elements: with an error, those that came before it.
func ToSlice[T any](ctx context.Context, src millrace.Publisher[T]) ([]T, error) {
	return stream.ToSlice(ctx, stream.PlanOf(src))
}

// ForEach calls fn with each element of src, until either ends or fails.
func ForEach[T any](ctx context.Context, src millrace.Publisher[T], fn func(T) error) error {
	return stream.ForEach(ctx, stream.PlanOf(src), fn)
}

// Seq returns an iterator that subscribes to src each time it is used. A failure
// is its last pair.
func Seq[T any](ctx context.Context, src millrace.Publisher[T]) iter.Seq2[T, error] {
	return stream.Seq(ctx, stream.PlanOf(src))
}
