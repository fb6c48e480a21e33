package jetstream

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	natsjs "github.com/nats-io/nats.go/jetstream"

	"github.com/millrace-go/millrace/flux"
)

// fetchWait is how long a fetch stays open. It is short because a fetch is never
// abandoned: what the server had sent to it would be stuck until AckWait.
const fetchWait = 500 * time.Millisecond

// An address names a consumer.
type address struct {
	js           natsjs.JetStream
	stream, name string
}

func (a address) lookUp(ctx context.Context) (natsjs.Consumer, error) {
	return a.js.Consumer(ctx, a.stream, a.name)
}

func (a address) blame(err error) error {
	return fmt.Errorf("jetstream: consumer %q of stream %q: %w", a.name, a.stream, err)
}

// An attachment is what one subscription of Consume holds. It outlives its
// fetchers, because a pipeline that drains has messages to finish after its source ends.
type attachment struct {
	address
	consumer  natsjs.Consumer
	maxFetch  int
	fetchWait time.Duration
	ledger    *ledger

	open    context.Context
	shut    context.CancelFunc
	running sync.WaitGroup
}

func attach(ctx context.Context, at address, s settings) (*attachment, error) {
	consumer, err := at.lookUp(ctx)
	if err != nil {
		return nil, at.blame(err)
	}
	config := consumer.CachedInfo().Config
	if config.AckPolicy != natsjs.AckExplicitPolicy {
		return nil, invalid("consumer %q has the policy %v, and Consume needs AckExplicit", at.name, config.AckPolicy)
	}
	a := &attachment{
		address:   at,
		consumer:  consumer,
		maxFetch:  capped(s.maxFetch, config.MaxRequestBatch),
		fetchWait: capped(fetchWait, config.MaxRequestExpires),
		ledger:    &ledger{redeliverAfter: s.redeliverAfter, maxHold: s.maxHold, held: map[*Message]holding{}},
	}
	a.open, a.shut = context.WithCancel(context.Background())
	ackWait := slices.Min(append(config.BackOff, config.AckWait))
	a.running.Go(func() { a.ledger.markProgress(a.open, ackWait) })
	return a, nil
}

// capped applies a limit of the server's, where 0 means none.
func capped[N int | time.Duration](value, limit N) N {
	if limit > 0 {
		return min(value, limit)
	}
	return value
}

// messages starts a fetcher, for one subscription to the pipeline's source.
func (a *attachment) messages(context.Context) flux.Flux[*Message] {
	ctx, stop := context.WithCancel(a.open)
	f := &fetcher{attachment: a, queue: make(chan *Message, a.maxFetch), wake: make(chan struct{}, 1)}
	a.running.Go(func() { f.run(ctx) })
	return flux.FromChan(f.queue).
		ConcatWith(flux.Defer(f.ending)).
		DoOnRequest(f.requested).
		DoOnNext(f.delivered).
		DoFinally(func(error) { stop() })
}

func (a *attachment) acknowledge(element Carrier) error {
	m := element.carried()
	if m == nil {
		return a.blame(errors.New("the pipeline sent an element whose *Message is nil"))
	}
	if err := m.Ack(); err != nil {
		return a.blame(fmt.Errorf("sending an ack: %w", err))
	}
	return nil
}

func (a *attachment) close() error {
	a.shut()
	a.running.Wait()
	a.ledger.nakAll()
	if err := a.js.Conn().FlushTimeout(a.js.Options().DefaultTimeout); err != nil {
		return a.blame(fmt.Errorf("the last acks may not have arrived: %w", err))
	}
	return nil
}
