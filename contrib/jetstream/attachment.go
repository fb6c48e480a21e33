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
	"github.com/millrace-go/millrace/schedulers"
)

const (
	// pullExpiry is how long a pull waits at the server for messages, and so how long a drain waits for one.
	pullExpiry = 500 * time.Millisecond
	// mostFetched caps MaxFetch, since a fetcher sets room aside for all of it.
	mostFetched = 1 << 16
)

// An attachment is what one run of Consume holds. It outlives its
// fetcher, because a flow that drains has messages to finish after its source ends.
type attachment struct {
	address
	pullSubject  string
	maxFetch     int
	pullExpiry   time.Duration
	bytesAllowed int // in one pull; 0 means any number
	ledger       *ledger
	stops        []context.Context // of DrainOn
	due          chan *Message     // those that were postponed, after their delay

	lastSeen atomic.Pointer[error] // of the connection's errors

	open    context.Context
	shut    context.CancelFunc
	running sync.WaitGroup
	unwatch func()
	aborted atomic.Pointer[error]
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
		due:          make(chan *Message),
		unwatch:      func() {},
	}
	a.lastSeen.Store(new(at.js.Conn().LastError()))
	a.open, a.shut = context.WithCancel(context.Background())
	dead := &deadLetters{address: at, ctx: ctx, handle: s.onFailure, abort: a.abort, owed: map[uint64]bool{}}
	acks := newAcks(config.MaxAckPending, func(err error) { a.abort(at.blame(fmt.Errorf("sending an ack: %w", err))) })
	a.ledger = &ledger{address: at, settings: s, config: config, dead: dead, acks: acks}
	if config.MaxDeliver > 0 {
		if a.unwatch, err = dead.watch(); err != nil {
			return nil, at.blame(err)
		}
	}
	a.running.Go(func() { a.ledger.markProgress(a.open) })
	return a, nil
}

// abort fails the flow from outside its stages.
func (a *attachment) abort(err error) {
	a.aborted.CompareAndSwap(nil, &err)
	a.shut()
}

func (a *attachment) abortedWith() error {
	if err := a.aborted.Load(); err != nil {
		return *err
	}
	return nil
}

// capped applies a limit of the server's, where 0 means none.
func capped[N int | time.Duration](value, limit N) N {
	if limit > 0 {
		return min(value, limit)
	}
	return value
}

// DrainOn implements flow.Drainer. To hand back what was read ahead would use up a delivery
// of each message, and put it out of order.
func (a *attachment) DrainOn(stops []context.Context) { a.stops = stops }

func (a *attachment) draining() bool {
	return slices.ContainsFunc(a.stops, func(stop context.Context) bool { return stop.Err() != nil })
}

// messages is the flow's source.
func (a *attachment) messages() flux.Flux[*Message] {
	start := func(context.Context) (*fetcher, error) {
		ctx, stop := context.WithCancel(a.open)
		f := newFetcher(a, stop)
		a.running.Go(func() { f.run(ctx) })
		return f, nil
	}
	use := func(f *fetcher) flux.Flux[*Message] {
		return flux.Generate(struct{}{}, f.next).SubscribeOn(schedulers.Goroutines()).DoOnRequest(f.requested)
	}
	// DoFinally would run after the end, and so the end would not wait for close.
	return flux.Using(start, use, func(_ context.Context, f *fetcher) error { f.stop(); return nil })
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
	a.unwatch()
	a.ledger.acks.flush()
	a.ledger.handBackAll()
	a.ledger.dead.pending.Wait()
	lost := a.ledger.dead.lost()
	if err := cmp.Or(a.js.Conn().FlushTimeout(a.js.Options().DefaultTimeout), a.forbidden()); err != nil {
		return errors.Join(a.abortedWith(), lost, a.blame(fmt.Errorf("the last acks may not have arrived: %w", err)))
	}
	if lost != nil {
		return errors.Join(a.abortedWith(), lost)
	}
	return a.abortedWith()
}
