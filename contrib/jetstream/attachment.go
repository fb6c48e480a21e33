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

// pullExpiry is how long a pull waits at the server for messages.
const pullExpiry = 2 * time.Second

// An attachment is what one subscription of Consume holds. It outlives its
// fetchers, because a pipeline that drains has messages to finish after its source ends.
type attachment struct {
	address
	pullSubject string
	maxFetch    int
	pullExpiry  time.Duration
	ledger      *ledger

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
	if len(config.PriorityGroups) > 0 {
		return nil, invalid("consumer %q has priority groups, which Consume does not support", at.name)
	}
	a := &attachment{
		address:     at,
		pullSubject: at.nextSubject(),
		maxFetch:    capped(s.maxFetch, config.MaxRequestBatch),
		pullExpiry:  capped(pullExpiry, config.MaxRequestExpires),
		ledger:      &ledger{redeliverAfter: s.redeliverAfter, maxHold: s.maxHold, held: map[*Message]holding{}},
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
	f := newFetcher(a)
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
