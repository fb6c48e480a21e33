package jetstream

import (
	"context"

	"github.com/nats-io/nats.go"
	natsjs "github.com/nats-io/nats.go/jetstream"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/delivery"
	"github.com/millrace-go/millrace/flux"
)

// A Publication is an element whose message has been sent to the server.
type Publication[T any] struct {
	Element T
	Ack     *natsjs.PubAck // nil if it was discarded before the server confirmed it

	future natsjs.PubAckFuture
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
	if err := checkPublish("Publish", js, encode != nil, maxUnconfirmed); err != nil {
		return flux.Error[Publication[T]](err)
	}
	open := func(context.Context) (*publisher, error) { return newPublisher(js, maxUnconfirmed) }
	use := func(to *publisher) flux.Flux[Publication[T]] {
		return flux.From(source).TryMap(sending(to, encode)).MapAsync(to.confirm[T], maxUnconfirmed)
	}
	return flux.Using(open, use, closePublisher)
}

// Forward is [Publish] for a flow, whose messages are thus finished only once their
// successors are stored. A value that cannot be stored fails as in any callback.
func Forward[T any](js natsjs.JetStream, source delivery.Flow[T], encode func(T) (*nats.Msg, error), maxUnconfirmed int) delivery.Flow[Publication[T]] {
	if err := checkPublish("Forward", js, encode != nil, maxUnconfirmed); err != nil {
		return delivery.Error[Publication[T]](err)
	}
	open := func(context.Context) (*publisher, error) { return newPublisher(js, maxUnconfirmed) }
	use := func(to *publisher) delivery.Flow[Publication[T]] {
		return source.TryMap(sending(to, encode)).MapAsync(to.confirm[T], maxUnconfirmed)
	}
	return delivery.Using(open, use, closePublisher)
}

func checkPublish(name string, js natsjs.JetStream, canEncode bool, maxUnconfirmed int) error {
	if js == nil || !canEncode {
		return invalid("%s needs a JetStream and an encode function, and got nil", name)
	}
	return positive("maxUnconfirmed", maxUnconfirmed)
}

func sending[T any](to *publisher, encode func(T) (*nats.Msg, error)) func(context.Context, T) (Publication[T], error) {
	return func(_ context.Context, element T) (p Publication[T], err error) {
		msg, err := encode(element)
		if err == nil {
			p.Element = element
			p.future, err = to.send(msg)
		}
		return p, err
	}
}

func (p *publisher) confirm[T any](ctx context.Context, sent Publication[T]) (_ Publication[T], err error) {
	sent.Ack, err = p.confirmation(ctx, sent.future)
	return sent, err
}

func closePublisher(_ context.Context, to *publisher) error {
	to.close()
	return nil
}
