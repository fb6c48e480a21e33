package jetstream

import (
	"context"

	"github.com/nats-io/nats.go"
	natsjs "github.com/nats-io/nats.go/jetstream"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/flux"
)

// A Publication is an element whose message has been sent to the server.
//
// If the element is a [Carrier], the Publication stands for it, so a pipeline of
// [Consume] that ends in [Publish] acknowledges a message once its successor is stored.
type Publication[T any] struct {
	Element T
	Ack     *natsjs.PubAck // nil if it was discarded before the server confirmed it

	future natsjs.PubAckFuture
}

func (p Publication[T]) carried() *Message {
	if carrier, ok := any(p.Element).(Carrier); ok {
		return carrier.carried()
	}
	return nil
}

// Publish stores the message that encode makes of each element, in order, and sends
// its Publication once the server has confirmed it. At most maxUnconfirmed are
// published and not yet sent on. Of js it takes the connection and the default timeout,
// and none of the options for asynchronous publishing.
//
// The stream fails if encode does, if the server refuses a message, if the connection
// drops, or with millrace.ErrTimeout if a confirmation takes longer than the default
// timeout of js. It discards a T that was never sent, and a Publication[T] that was.
// Such a one may have been stored: give each message a natsjs.MsgIDHeader, and the
// server drops those that a retry repeats. An id with a line break, or with white space
// at either end, is millrace.ErrInvalidArgument.
func Publish[T any](js natsjs.JetStream, source millrace.Publisher[T], encode func(T) (*nats.Msg, error), maxUnconfirmed int) flux.Flux[Publication[T]] {
	if js == nil || encode == nil {
		return flux.Error[Publication[T]](invalid("Publish needs a JetStream and an encode function, and got nil"))
	}
	if err := positive("maxUnconfirmed", maxUnconfirmed); err != nil {
		return flux.Error[Publication[T]](err)
	}
	open := func(context.Context) (*publisher, error) { return newPublisher(js, maxUnconfirmed) }
	use := func(to *publisher) flux.Flux[Publication[T]] {
		return flux.From(source).
			TryMap(func(_ context.Context, element T) (p Publication[T], err error) {
				msg, err := encode(element)
				if err == nil {
					p.Element = element
					p.future, err = to.send(msg)
				}
				return p, err
			}).
			MapAsync(func(ctx context.Context, p Publication[T]) (_ Publication[T], err error) {
				p.Ack, err = to.confirmation(ctx, p.future)
				return p, err
			}, maxUnconfirmed)
	}
	return flux.Using(open, use, func(_ context.Context, to *publisher) error { to.close(); return nil })
}
