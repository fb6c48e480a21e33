package connect

import (
	"context"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/pool"
)

// ToChan runs src on a goroutine of its own, and sends its elements to an
// unbuffered channel, which is closed when the stream has ended.
//
// Always call stop. It cancels the stream if that is still running, waits for it,
// and returns its error: nil only if every element was received. An element that was
// waiting for the receiver goes to a DoOnDiscard at the end of src.
func ToChan[T any](ctx context.Context, src millrace.Publisher[T]) (elements <-chan T, stop func() error) {
	ctx, cancel := context.WithCancel(ctx)
	ch, done := make(chan T), make(chan struct{})
	var err error
	go fault.Try(func() error {
		pool.GrowStackToStart()
		return consume(ctx, src, func(element T) error { return send(ctx, ch, element) })
	}, func(outcome error) {
		err = outcome
		close(ch)
		close(done)
	})
	return ch, func() error {
		cancel()
		<-done
		return err
	}
}

func send[T any](ctx context.Context, ch chan<- T, element T) error {
	select {
	case ch <- element: // a send that need not wait costs half as much by itself
		return nil
	default:
	}
	select {
	case ch <- element:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
