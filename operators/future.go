package operators

import (
	"context"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/pool"
	"github.com/millrace-go/millrace/internal/single"
	"github.com/millrace-go/millrace/internal/stream"
)

// A Future is the result of a stream that is already running.
type Future[T any] struct {
	ended context.Context
	value T
	err   error
}

// ToFuture starts [Block] on a goroutine of its own.
func ToFuture[T any](ctx context.Context, src millrace.Publisher[T]) *Future[T] {
	ended, end := context.WithCancel(context.Background())
	f := &Future[T]{ended: ended}
	go func() {
		defer end()
		fault.Guard(func() { f.value, f.err = blockOne(ctx, src) }, func(err error) { f.err = err })
	}()
	return f
}

// Done is closed when the result is there and every callback has returned.
func (f *Future[T]) Done() <-chan struct{} { return f.ended.Done() }

// Get waits for Done, and returns the result.
func (f *Future[T]) Get() (T, error) {
	pool.Await(context.Background(), f.Done())
	return f.value, f.err
}

// FromFuture ends with the result of future.
func FromFuture[T any](future *Future[T]) millrace.Publisher[T] {
	if future == nil {
		return missing[T]("FromFuture", "future")
	}
	return FromCallback(func(ctx context.Context, done func(T, error)) {
		unwatch := context.AfterFunc(future.ended, func() { done(future.Get()) })
		context.AfterFunc(ctx, func() { unwatch() })
	})
}

// BlockOptional is [Block] that tells an empty stream by false, not by an error.
func BlockOptional[T any](ctx context.Context, src millrace.Publisher[T]) (value T, found bool, err error) {
	err = ForEach(ctx, src, func(v T) error {
		value, found = v, true
		return nil
	})
	return value, found, err
}

func blockOne[T any](ctx context.Context, src millrace.Publisher[T]) (T, error) {
	if plan := stream.PlanOf(src); plan.Is(meta.Single) {
		return single.Block(ctx, stream.ToNode(plan))
	}
	return Block(ctx, src)
}
