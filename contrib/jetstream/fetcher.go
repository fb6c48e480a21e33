package jetstream

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	natsjs "github.com/nats-io/nats.go/jetstream"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/flux"
)

// outagePause is the time between pulls while the server cannot serve them.
const outagePause = 100 * time.Millisecond

// A fetcher turns demand into pulls. They overlap, to hide the round trip, and
// share one inbox, which keeps their messages in order.
//
// It keeps asked+queued within the demand and maxFetch. When pulls may have been
// lost it asks again, and what then arrives in excess waits in the queue.
type fetcher struct {
	*attachment
	inbox   string
	queue   chan *Message
	trouble chan error
	failure error // set before queue is closed

	mu      sync.Mutex
	pulling bool
	demand  int64 // requested and not delivered
	asked   int   // pulled and not received
	queued  int   // received and not delivered
	heard   bool  // from the server, since the last check
}

func newFetcher(a *attachment) *fetcher {
	return &fetcher{attachment: a, inbox: a.js.Conn().NewInbox(), queue: make(chan *Message, 2*a.maxFetch), trouble: make(chan error, 1)}
}

func (f *fetcher) requested(n int64) {
	f.update(func() { f.demand += min(n, millrace.Unbounded-f.demand) })
}

func (f *fetcher) delivered(*Message) {
	f.update(func() { f.demand, f.queued = f.demand-1, f.queued-1 })
}

func (f *fetcher) restart(pulling bool) {
	f.update(func() { f.pulling, f.asked = pulling, 0 })
}

// update makes a change, and pulls if that would at least double what is on its
// way. So pulls are few and large, and a pipeline that waits always has one open.
func (f *fetcher) update(change func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change()
	coming := f.asked + f.queued
	size := int(min(f.demand, int64(f.maxFetch))) - coming
	if !f.pulling || size < max(coming, 1) || !f.js.Conn().IsConnected() {
		return
	}
	f.asked += size
	if f.js.Conn().PublishRequest(f.pullSubject, f.inbox, pullRequest(size, f.pullExpiry)) != nil {
		f.report(errInterrupted)
	}
}

func (f *fetcher) report(err error) {
	select {
	case f.trouble <- err:
	default: // the one before leads to a new pull, which meets the same trouble
	}
}

func (f *fetcher) receive(ctx context.Context, msg *nats.Msg) {
	if msg.Reply == "" { // a delivery has a subject for its ack
		if unsent, err := readStatus(msg.Header); err != nil {
			f.report(err)
		} else {
			f.update(func() { f.asked, f.heard = max(f.asked-unsent, 0), true })
		}
		return
	}
	f.update(func() { f.asked, f.queued, f.heard = max(f.asked-1, 0), f.queued+1, true })
	m := f.ledger.add(msg)
	select {
	case f.queue <- m:
	case <-ctx.Done():
		_ = m.Nak(0) // see ledger
	}
}

func (f *fetcher) run(ctx context.Context) {
	if err := f.listen(ctx); err != nil {
		f.failure = f.blame(err)
	}
	close(f.queue)
	// Other processes may have what the pipeline never saw, while it finishes the rest.
	<-ctx.Done()
	for m := range f.queue {
		_ = m.Nak(0) // see ledger
	}
}

// listen returns when receive has had everything that the server sent to the inbox.
func (f *fetcher) listen(ctx context.Context) error {
	conn := f.js.Conn()
	inbox, err := conn.Subscribe(f.inbox, func(msg *nats.Msg) { f.receive(ctx, msg) })
	if err != nil {
		return err
	}
	closed := make(chan struct{})
	inbox.SetClosedHandler(func(string) { close(closed) })
	// The pulls bound what is pending. This fails only if the inbox has closed
	// already, perhaps before it had a handler.
	if inbox.SetPendingLimits(-1, -1) != nil {
		return nats.ErrConnectionClosed
	}
	defer func() {
		f.restart(false)
		if !conn.IsConnected() || inbox.Drain() != nil {
			_ = inbox.Unsubscribe() // fails only if it has closed already
		}
		<-closed
	}()
	return f.supervise(ctx, closed)
}

// supervise replaces the pulls that get lost, until ctx ends or none can succeed.
func (f *fetcher) supervise(ctx context.Context, closed <-chan struct{}) error {
	reconnected := f.js.Conn().StatusChanged(nats.CONNECTED)
	defer f.js.Conn().RemoveStatusListener(reconnected)
	check := time.NewTicker(2 * f.pullExpiry)
	defer check.Stop()
	var resume <-chan time.Time
	for f.restart(true); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-closed:
			return nats.ErrConnectionClosed
		case <-reconnected:
			f.restart(true)
		case <-resume:
			f.restart(true)
		case <-check.C:
			f.update(f.forgetIfSilent)
		case err := <-f.trouble:
			f.restart(false)
			if err := f.diagnose(ctx, err); err != nil {
				return err
			}
			resume = time.After(outagePause)
		}
	}
}

// forgetIfSilent relies on the server answering every pull, at the latest when it expires.
func (f *fetcher) forgetIfSilent() {
	if !f.heard {
		f.asked = 0
	}
	f.heard = f.asked == 0 // a pull made from now on gets a whole period
}

// diagnose returns nil if a later pull may succeed where one met with trouble.
func (f *fetcher) diagnose(ctx context.Context, trouble error) error {
	if !errors.Is(trouble, errInterrupted) {
		return trouble
	}
	// A consumer that is gone answers no more than one whose server is starting.
	ctx, cancel := context.WithTimeout(ctx, pullExpiry)
	defer cancel()
	if _, err := f.lookUp(ctx); errors.Is(err, natsjs.ErrConsumerNotFound) || errors.Is(err, natsjs.ErrStreamNotFound) {
		return err
	}
	return nil
}

// ending is what follows the closed queue.
func (f *fetcher) ending(context.Context) flux.Flux[*Message] {
	if f.failure == nil {
		return flux.Empty[*Message]()
	}
	return flux.Error[*Message](f.failure)
}
