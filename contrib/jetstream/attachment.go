package jetstream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	natsjs "github.com/nats-io/nats.go/jetstream"

	"github.com/millrace-go/millrace/flux"
)

const (
	// pullExpiry is how long a pull waits at the server for messages.
	pullExpiry = 2 * time.Second
	// mostFetched caps MaxFetch, since a fetcher sets room aside for all of it.
	mostFetched = 1 << 16
)

// An attachment is what one subscription of Consume holds. It outlives its
// fetchers, because a pipeline that drains has messages to finish after its source ends.
type attachment struct {
	address
	pullSubject  string
	maxFetch     int
	pullExpiry   time.Duration
	bytesAllowed int // in one pull; 0 means any number
	ledger       *ledger

	lastSeen atomic.Pointer[error] // of the connection's errors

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
		address:      at,
		pullSubject:  at.nextSubject(),
		maxFetch:     capped(min(s.maxFetch, mostFetched), config.MaxRequestBatch),
		pullExpiry:   capped(pullExpiry, config.MaxRequestExpires),
		bytesAllowed: config.MaxRequestMaxBytes,
		ledger:       &ledger{redeliverAfter: s.redeliverAfter, maxHold: s.maxHold, held: map[*Message]holding{}},
	}
	a.lastSeen.Store(new(at.js.Conn().LastError()))
	a.open, a.shut = context.WithCancel(context.Background())
	ackWait := slices.Min(append(config.BackOff, config.AckWait))
	a.running.Go(func() { a.ledger.markProgress(a.open, a.js.Conn(), ackWait) })
	return a, nil
}

// capped applies a limit of the server's, where 0 means none.
func capped[N int | time.Duration](value, limit N) N {
	if limit > 0 {
		return min(value, limit)
	}
	return value
}

// messages is the pipeline's source, which has a fetcher for each subscription.
func (a *attachment) messages() flux.Flux[*Message] {
	start := func(context.Context) (*fetcher, error) {
		ctx, stop := context.WithCancel(a.open)
		f := newFetcher(a, stop)
		a.running.Go(func() { f.run(ctx) })
		return f, nil
	}
	use := func(f *fetcher) flux.Flux[*Message] {
		return flux.FromChan(f.queue).ConcatWith(flux.Defer(f.ending)).DoOnRequest(f.requested).DoOnNext(f.delivered)
	}
	// DoFinally would run after the end, and so the end would not wait for close.
	return flux.Using(start, use, func(_ context.Context, f *fetcher) error { f.stop(); return nil })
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

// forbidden returns the server's refusal of a pull or an ack for want of permission, once.
// That comes to the connection, and not as an answer.
func (a *attachment) forbidden() error {
	err := a.js.Conn().LastError()
	isNew := !errors.Is(err, *a.lastSeen.Swap(&err))
	if isNew && errors.Is(err, nats.ErrPermissionViolation) && a.isPullOrAck(err.Error()) {
		return err
	}
	return nil
}

func (a *attachment) close() error {
	a.shut()
	a.running.Wait()
	a.ledger.nakAll()
	if err := cmp.Or(a.js.Conn().FlushTimeout(a.js.Options().DefaultTimeout), a.forbidden()); err != nil {
		return a.blame(fmt.Errorf("the last acks may not have arrived: %w", err))
	}
	return nil
}
