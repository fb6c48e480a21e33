package jetstream

import (
	"context"
	"errors"
	"fmt"
	"net/textproto"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	natsjs "github.com/nats-io/nats.go/jetstream"

	"github.com/millrace-go/millrace"
)

// A publisher is what one subscription of Publish holds. It has a JetStream of its
// own, because one counts a message against its limit until it is confirmed or timed
// out, also after a cancellation, and can forget its messages only all at once.
type publisher struct {
	js      natsjs.JetStream
	timeout time.Duration
	closed  chan nats.Status // the client fails its futures on a reconnection, but not on Close
}

func newPublisher(shared natsjs.JetStream, maxUnconfirmed int) (*publisher, error) {
	timeout := shared.Options().DefaultTimeout
	js, err := natsjs.New(shared.Conn(), natsjs.WithPublishAsyncMaxPending(maxUnconfirmed), natsjs.WithPublishAsyncTimeout(timeout))
	if err != nil {
		return nil, err
	}
	return &publisher{js, timeout, js.Conn().StatusChanged(nats.CLOSED)}, nil
}

func (p *publisher) send(msg *nats.Msg) (natsjs.PubAckFuture, error) {
	if msg == nil {
		return nil, invalid("the encode function returned no message")
	}
	// The client would trim the id and turn its line breaks into spaces. The server
	// could then take it for another, and confirm a message that it has dropped.
	if id := msg.Header.Get(natsjs.MsgIDHeader); id != textproto.TrimString(id) || strings.ContainsAny(id, "\r\n") {
		return nil, invalid("%s is %q, and must have no line break, nor white space at either end", natsjs.MsgIDHeader, id)
	}
	// The client's own retry would store a message behind later ones.
	future, err := p.js.PublishMsgAsync(msg, natsjs.WithRetryAttempts(0))
	if err != nil {
		return nil, unpublished(msg, err)
	}
	return future, nil
}

func (p *publisher) confirmation(ctx context.Context, future natsjs.PubAckFuture) (*natsjs.PubAck, error) {
	select {
	case ack := <-future.Ok():
		return ack, nil
	case err := <-future.Err():
		if errors.Is(err, natsjs.ErrAsyncPublishTimeout) {
			err = fmt.Errorf("%w: no confirmation in %v", millrace.ErrTimeout, p.timeout)
		}
		return nil, unpublished(future.Msg(), err)
	case <-p.closed:
		return nil, unpublished(future.Msg(), nats.ErrConnectionClosed)
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (p *publisher) close() {
	p.js.CleanupPublisher()
	p.js.Conn().RemoveStatusListener(p.closed)
}

func unpublished(msg *nats.Msg, err error) error {
	return fmt.Errorf("jetstream: publishing to %q: %w", msg.Subject, err)
}
