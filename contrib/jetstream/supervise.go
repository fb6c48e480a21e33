package jetstream

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go"
	natsjs "github.com/nats-io/nats.go/jetstream"

	"github.com/millrace-go/millrace/delivery"
)

const (
	// outagePause is the time between pulls while the server cannot serve them.
	outagePause = 100 * time.Millisecond
	// leastSilence keeps a slow network from passing for a lost pull.
	leastSilence = 500 * time.Millisecond
	// silentExpiries is how many times its expiry a pull may go unanswered.
	silentExpiries = 8
	lookUpTimeout  = 2 * time.Second
)

// run pulls until a drain, or until ctx ends. Only the second takes the queue from the flow.
func (f *fetcher) run(ctx context.Context) {
	for _, stop := range f.stops {
		defer context.AfterFunc(stop, func() { f.update(func() {}) })()
	}
	if err := f.supervise(ctx); ctx.Err() == nil && err != nil {
		f.failure = f.blame(err)
	} else {
		f.failure = f.abortedWith()
	}
	close(f.queue)
	// Other processes may have what the flow never saw, while it finishes the rest.
	<-ctx.Done()
	for m := range f.queue {
		f.ledger.handBack(m, delivery.ErrUnfinished)
	}
}

// supervise replaces the pulls that may be lost, until a drain, or until ctx ends or none can succeed.
// It replaces their inbox too, since that alone makes the server drop those it still has.
func (f *fetcher) supervise(ctx context.Context) error {
	for {
		if err := f.listen(ctx); !errors.Is(err, errInterrupted) {
			return err
		}
		if f.draining() {
			return nil
		}
		if err := f.checkConsumer(ctx); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(outagePause):
		}
	}
}

// listen pulls to a new inbox, and returns when receive has had all that was sent there.
func (f *fetcher) listen(ctx context.Context) error {
	conn := f.js.Conn()
	in := &inbox{prefix: conn.NewInbox() + ".", trouble: make(chan error, 1)}
	subscription, err := conn.Subscribe(in.prefix+"*", func(msg *nats.Msg) { f.receive(in, msg) })
	if err != nil {
		return err
	}
	closed, drain, err := drainer(conn, subscription)
	if err != nil {
		return err
	}
	defer drain()
	defer f.update(func() { f.inbox = nil })
	return f.awaitTrouble(ctx, in, closed)
}

// drainer returns the function that ends a subscription, and waits for its handler to
// have had all that was sent.
func drainer(conn *nats.Conn, subscription *nats.Subscription) (_ <-chan struct{}, drain func(), _ error) {
	closed := make(chan struct{})
	subscription.SetClosedHandler(func(string) { close(closed) })
	// The consumer bounds what is pending. This fails only if the subscription has closed
	// already, perhaps before it had a handler.
	if subscription.SetPendingLimits(-1, -1) != nil {
		return nil, nil, nats.ErrConnectionClosed
	}
	return closed, func() {
		if !conn.IsConnected() || subscription.Drain() != nil {
			_ = subscription.Unsubscribe() // fails only if it has closed already
		}
		<-closed
	}, nil
}

func (f *fetcher) awaitTrouble(ctx context.Context, in *inbox, closed <-chan struct{}) error {
	reconnected := f.js.Conn().StatusChanged(nats.CONNECTED)
	defer f.js.Conn().RemoveStatusListener(reconnected)
	check := time.NewTicker(max(silentExpiries*f.pullExpiry, leastSilence))
	defer check.Stop()
	for f.update(func() { f.inbox = in }); ; {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-closed:
			return nats.ErrConnectionClosed
		case <-reconnected:
			return errInterrupted
		case err := <-in.trouble:
			return err
		case <-check.C:
			if err := f.forbidden(); err != nil {
				return err
			}
			f.update(in.checkSilence)
		}
	}
}

// checkSilence relies on the server answering every pull, at the latest when it expires.
func (in *inbox) checkSilence() {
	if !in.heard && in.asked > 0 {
		in.report(errInterrupted)
	}
	in.heard = in.asked == 0 // a pull made from now on gets a whole period
}

// checkConsumer returns nil if a later pull may succeed. A consumer that is gone
// answers no more than one whose server is starting, so it takes a look-up to tell.
func (f *fetcher) checkConsumer(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, lookUpTimeout)
	defer cancel()
	_, err := f.lookUp(ctx)
	if errors.Is(err, natsjs.ErrConsumerNotFound) || errors.Is(err, natsjs.ErrStreamNotFound) || errors.Is(err, natsjs.ErrNotPullConsumer) {
		return err
	}
	return nil
}
