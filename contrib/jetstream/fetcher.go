package jetstream

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/delivery"
)

// A fetcher turns demand into pulls. They overlap, to hide the round trip, and
// share one subscription, which keeps their messages in order.
//
// It keeps asked+queued within what the postponed messages leave of maxFetch, and within
// the demand and the pace together.
type fetcher struct {
	*attachment
	stop    context.CancelFunc
	queue   chan *Message
	failure error // set before queue is closed

	mu       sync.Mutex
	inbox    *inbox // nil while there is none to pull to
	maxBytes int    // of one pull
	demand   int64  // requested and not delivered
	queued   int    // received and not delivered
	pace     pace
	serial   serialPace
}

// An inbox is where a run of pulls is answered. Its fields are under the fetcher's lock.
type inbox struct {
	prefix  string
	trouble chan error
	asked   int  // pulled and not received
	heard   bool // from the server, since the last check
	crowded bool // the server had no room for a pull

	// Each open pull has a reply subject of its own, which is all that the server tells
	// them apart by. Since each doubles what is asked for, few are open at once.
	sizes [32]int
	next  int
}

func (in *inbox) report(err error) {
	select {
	case in.trouble <- err:
	default: // the one before ends this inbox
	}
}

func newFetcher(a *attachment, stop context.CancelFunc) *fetcher {
	return &fetcher{attachment: a, stop: stop, queue: make(chan *Message, a.maxFetch), maxBytes: max(capped(mostPullBytes, a.bytesAllowed), leastPullBytes)}
}

func (f *fetcher) requested(n int64) {
	f.update(func() { f.demand += min(n, millrace.Unbounded-f.demand) })
}

// next waits for the next message of the flow.
func (f *fetcher) next(ctx context.Context, _ *struct{}) (_ *Message, more bool, _ error) {
	worked := f.serial.sinceSent()
	m, err := f.take(ctx)
	if m == nil {
		return nil, false, err
	}
	fetched := m.postponements == 0
	if !fetched {
		f.ledger.resume(m)
	}
	f.update(func() {
		if f.demand--; fetched {
			f.queued--
		}
		f.record(1)
		f.serial.send(worked)
	})
	return m, true, nil
}

// take returns nil at the end. What was postponed goes first, or a busy flow would never get to it.
func (f *fetcher) take(ctx context.Context) (m *Message, _ error) {
	select {
	case m = <-f.due:
		return m, nil
	default:
	}
	select {
	case m = <-f.queue: // a receive that need not wait costs half as much by itself
	default:
		select {
		case m = <-f.queue:
		case m = <-f.due:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	if m == nil {
		return nil, f.failure
	}
	return m, nil
}

func (f *fetcher) record(taken int) {
	before := f.pace.estimate
	if f.pace.record(taken); f.pace.estimate != before {
		f.ledger.acks.pace.Store(int64(f.pace.estimate))
	}
}

// update makes a change, and pulls if that would at least double what is on its
// way. So pulls are few and large, and a flow that waits always has one open.
func (f *fetcher) update(change func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change()
	in := f.inbox
	if in == nil {
		return
	}
	if f.draining() {
		// The inbox outlasts its pulls, or it would drop what the server is about to send.
		if in.asked == 0 || !f.js.Conn().IsConnected() {
			in.report(errInterrupted)
		}
		return
	}
	if in.crowded {
		return
	}
	coming := in.asked + f.queued
	room := min(f.ceiling(), f.maxFetch-int(f.ledger.suspended.Load()))
	size := min(int(min(f.serial.limit(f.demand), int64(f.maxFetch)))+f.pace.estimate, room) - coming
	if size < max(coming, 1) || !f.js.Conn().IsConnected() {
		return
	}
	slot := in.next
	in.asked, in.sizes[slot], in.next = in.asked+size, size, (slot+1)%len(in.sizes)
	if f.js.Conn().PublishRequest(f.pullSubject, in.prefix+strconv.Itoa(slot), pullRequest(size, f.byteLimit(size), f.pullExpiry)) != nil {
		in.report(errInterrupted)
	}
}

// ceiling is maxFetch, or where pulls can have no limit in bytes, as many of the largest
// messages as the server will queue for a client.
func (f *fetcher) ceiling() int {
	if f.mayLimitBytes() {
		return f.maxFetch
	}
	return min(f.maxFetch, int(max(mostQueuedBytes/max(f.js.Conn().MaxPayload(), 1), 1)))
}

func (f *fetcher) mayLimitBytes() bool { return capped(f.maxBytes, f.bytesAllowed) == f.maxBytes }

// byteLimit returns 0 if the consumer would refuse the limit, or if the pull cannot
// reach it: one that has a limit costs a further notice from the server.
func (f *fetcher) byteLimit(size int) int {
	if !f.mayLimitBytes() || int64(size)*f.js.Conn().MaxPayload() <= int64(f.maxBytes) {
		return 0
	}
	return f.maxBytes
}

func (f *fetcher) receive(in *inbox, msg *nats.Msg) {
	if msg.Reply == "" { // a delivery has a subject for its ack
		f.update(func() { f.heed(in, msg) })
		return
	}
	m := f.ledger.add(msg)
	f.update(func() { in.asked, in.heard, f.queued = max(in.asked-1, 0), true, f.queued+1 })
	select {
	case f.queue <- m:
	default: // more than was asked for
		f.update(func() { f.queued-- })
		f.ledger.handBack(m, delivery.ErrUnfinished)
	}
}

// heed takes the server's notice that a pull has ended.
func (f *fetcher) heed(in *inbox, notice *nats.Msg) {
	f.record(0)
	left, err := readStatus(notice.Header)
	if errors.Is(err, errCrowded) {
		slot, _ := strconv.Atoi(strings.TrimPrefix(notice.Subject, in.prefix))
		left.messages, in.crowded, err = in.sizes[uint(slot)%uint(len(in.sizes))], true, nil
		time.AfterFunc(outagePause, func() { f.update(func() { in.crowded = false }) })
	}
	if err != nil {
		in.report(err)
		return
	}
	if left.tooFewBytes == f.maxBytes { // for a single message
		f.maxBytes *= 2
	}
	in.asked, in.heard = max(in.asked-left.messages, 0), true
}
