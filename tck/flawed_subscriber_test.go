package tck

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/signaltest"
)

const (
	neverRequests        flaw = "never requests"
	requestsZero         flaw = "requests zero"
	cancelsInOnComplete  flaw = "cancels in OnComplete"
	requestsInOnError    flaw = "requests in OnError"
	requestsAfterEnd     flaw = "requests after the end"
	keepsSecond          flaw = "keeps a second subscription"
	panicsOnEnd          flaw = "panics on a terminal signal"
	panicsOnEmptyEnd     flaw = "panics on a terminal signal before any element"
	panicsInOnNext       flaw = "panics in OnNext"
	panicsAfterCancel    flaw = "panics on an element after Cancel"
	swallowsEnd          flaw = "does not process the terminal signal"
	neverCancels         flaw = "never cancels"
	requestsOnlyOne      flaw = "requests one whatever is needed"
	altersElements       flaw = "alters elements"
	failsOnlyFirst       flaw = "passes an error to its first subscriber only"
	forgetsDemand        flaw = "forgets demand when a subscriber joins"
	holdsErrorForRequest flaw = "holds an error until there is a request"
)

func element(i int) int64 { return int64(i + 1) }

// relay reports to an observer, and is the subscription that steers it.
type relay struct {
	flaw     flaw
	observer millrace.Subscriber[int64]
	upstream millrace.Subscription
	received int
	stopped  bool
}

func relays(f flaw) func(millrace.Subscriber[int64]) millrace.Subscriber[int64] {
	return func(observer millrace.Subscriber[int64]) millrace.Subscriber[int64] {
		return &relay{flaw: f, observer: observer}
	}
}

// sealedRelays are black boxes: each has an observer of its own that requests.
func sealedRelays(f flaw) func() millrace.Subscriber[int64] {
	return func() millrace.Subscriber[int64] {
		observer := &signaltest.Recorder[int64]{}
		observer.During = func(kind signaltest.Kind) {
			if !kind.Terminal() {
				observer.Request(1)
			}
		}
		return relays(f)(observer)
	}
}

func (r *relay) panicIf(condition bool) {
	if condition {
		panic(r.flaw)
	}
}

func (r *relay) OnSubscribe(subscription millrace.Subscription) {
	switch {
	case subscription == nil:
		r.panicIf(r.flaw != acceptsNil)
	case r.upstream == nil:
		r.upstream = subscription
		r.observer.OnSubscribe(r)
	case r.flaw != keepsSecond:
		subscription.Cancel()
	}
}

func (r *relay) OnNext(element int64) {
	r.panicIf(element == 0 && r.flaw != acceptsNil || r.flaw == panicsInOnNext || r.stopped && r.flaw == panicsAfterCancel)
	r.received++
	if r.flaw == altersElements {
		element++
	}
	r.observer.OnNext(element)
}

func (r *relay) OnError(err error) {
	if err == nil {
		r.panicIf(r.flaw != acceptsNil)
		return
	}
	if r.flaw == requestsInOnError {
		r.upstream.Request(1)
	}
	r.end(func() { r.observer.OnError(err) })
}

func (r *relay) OnComplete() {
	if r.flaw == cancelsInOnComplete {
		r.upstream.Cancel()
	}
	r.end(r.observer.OnComplete)
}

func (r *relay) end(report func()) {
	r.panicIf(r.flaw == panicsOnEnd || r.flaw == panicsOnEmptyEnd && r.received == 0)
	if r.flaw == requestsAfterEnd {
		time.AfterFunc(time.Millisecond, func() { r.upstream.Request(1) })
	}
	if r.flaw != swallowsEnd {
		report()
	}
}

func (r *relay) Request(n int64) {
	switch r.flaw {
	case neverRequests:
	case requestsZero:
		r.upstream.Request(0)
	case requestsOnlyOne:
		r.upstream.Request(1)
	default:
		r.upstream.Request(n)
	}
}

func (r *relay) Cancel() {
	r.stopped = true
	if r.flaw != neverCancels {
		r.upstream.Cancel()
	}
}

// replayer is a processor that takes everything from its upstream, through a
// relay, and replays it to each subscriber.
type replayer struct {
	*relay
	history signaltest.Recorder[int64]

	mu    sync.Mutex
	feeds []*signaltest.Feed[int64]
}

func replayers(f flaw) func() Processor[int64] {
	return func() Processor[int64] {
		p := &replayer{}
		p.relay = &relay{flaw: f, observer: &p.history}
		p.history.During = p.broadcast
		return p
	}
}

func (p *replayer) audience() []*signaltest.Feed[int64] {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.feeds = slices.DeleteFunc(p.feeds, (*signaltest.Feed[int64]).Closed)
	return slices.Clone(p.feeds)
}

func (p *replayer) broadcast(kind signaltest.Kind) {
	if kind == signaltest.Subscribe {
		p.history.Request(millrace.Unbounded)
		return
	}
	signals := p.history.Get().Signals
	for i, feed := range p.audience() {
		if kind == signaltest.Error && p.flaw == holdsErrorForRequest {
			feed.Push(signaltest.Signal[int64]{Kind: signaltest.Next})
		}
		if kind != signaltest.Error || i == 0 || p.flaw != failsOnlyFirst {
			feed.Push(signals[len(signals)-1])
		}
	}
}

func (p *replayer) Subscribe(ctx context.Context, subscriber millrace.Subscriber[int64]) {
	if subscriber == nil {
		panic("nil subscriber")
	}
	feed := signaltest.NewFeed[int64](departing{subscriber, p}, signaltest.Policy{})
	feed.Push(p.history.Get().Signals...)
	p.mu.Lock()
	if p.flaw == forgetsDemand {
		p.feeds = nil
	}
	p.feeds = append(p.feeds, feed)
	p.mu.Unlock()
	feed.Start(ctx)
}

// departing makes the last subscriber's Cancel reach the replayer's upstream.
type departing struct {
	millrace.Subscriber[int64]
	from *replayer
}

func (d departing) OnSubscribe(subscription millrace.Subscription) {
	d.Subscriber.OnSubscribe(departure{subscription, d.from})
}

type departure struct {
	millrace.Subscription
	from *replayer
}

func (d departure) Cancel() {
	d.Subscription.Cancel()
	if len(d.from.audience()) == 0 {
		d.from.mu.Lock()
		defer d.from.mu.Unlock()
		d.from.history.Cancel()
	}
}
