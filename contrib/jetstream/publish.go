package jetstream

import (
	"context"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	natsjs "github.com/nats-io/nats.go/jetstream"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/flux"
)

// Publish stores the message that encode makes of each element, in order, and sends
// the element on once the server has confirmed it. At most maxUnconfirmed are
// published and not yet sent on. Above 4,000, raise natsjs.WithPublishAsyncMaxPending too.
//
// The stream fails if encode does, if the server refuses a message, if the connection
// drops, or with millrace.ErrTimeout if a confirmation takes longer than the default
// timeout of js. The elements that it then discards may or may not be stored: give
// each message a natsjs.MsgIDHeader, and the server drops those that a retry repeats.
func Publish[T any](js natsjs.JetStream, source millrace.Publisher[T], encode func(T) (*nats.Msg, error), maxUnconfirmed int) flux.Flux[T] {
	if js == nil || encode == nil {
		return flux.Error[T](invalid("Publish needs a JetStream and an encode function, and got nil"))
	}
	if err := positive("maxUnconfirmed", maxUnconfirmed); err != nil {
		return flux.Error[T](err)
	}
	timeout := js.Options().DefaultTimeout
	return flux.From(source).FlatMapSequential(func(element T) flux.Flux[T] {
		// Sending here keeps the order. Only the waiting is concurrent.
		future, err := send(js, encode, element)
		return flux.Just(element).MapAsync(func(ctx context.Context, element T) (T, error) {
			if err != nil {
				return element, err
			}
			return element, confirmation(ctx, future, timeout)
		}, 1)
	}, maxUnconfirmed)
}

func send[T any](js natsjs.JetStream, encode func(T) (*nats.Msg, error), element T) (natsjs.PubAckFuture, error) {
	msg, err := encode(element)
	if err != nil {
		return nil, err
	}
	if msg == nil {
		return nil, invalid("the encode function of Publish returned no message")
	}
	// The client's own retry would store a message behind later ones.
	future, err := js.PublishMsgAsync(msg, natsjs.WithRetryAttempts(0))
	if err != nil {
		return nil, unpublished(msg, err)
	}
	return future, nil
}

func confirmation(ctx context.Context, future natsjs.PubAckFuture, timeout time.Duration) error {
	select {
	case <-future.Ok():
		return nil
	case err := <-future.Err():
		return unpublished(future.Msg(), err)
	case <-time.After(timeout):
		return unpublished(future.Msg(), fmt.Errorf("%w: no confirmation in %v", millrace.ErrTimeout, timeout))
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func unpublished(msg *nats.Msg, err error) error {
	return fmt.Errorf("jetstream: publishing to %q: %w", msg.Subject, err)
}
