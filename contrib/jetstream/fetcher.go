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

// outagePause is the time between fetches while the server is away.
const outagePause = 100 * time.Millisecond

// A fetcher turns demand into fetches. It makes one at a time, since the server
// deals messages to open fetches in turn, which would lose their order. It never
// asks for more than the queue has room for, so it never waits for the pipeline
// with a fetch open.
type fetcher struct {
	*attachment
	queue   chan *Message
	failure error // set before queue is closed
	wake    chan struct{}

	mu     sync.Mutex
	demand int64 // requested and not delivered
	queued int   // fetched and not delivered
}

func (f *fetcher) requested(n int64) {
	f.update(func() { f.demand += min(n, millrace.Unbounded-f.demand) })
}

func (f *fetcher) delivered(*Message) {
	f.update(func() { f.demand, f.queued = f.demand-1, f.queued-1 })
}

func (f *fetcher) update(change func()) {
	f.mu.Lock()
	change()
	due := f.size() > 0
	f.mu.Unlock()
	if due {
		select {
		case f.wake <- struct{}{}:
		default:
		}
	}
}

// size is that of the next fetch. It is 0 while the queue is over half full, or a
// slow pipeline would cost a round trip for each message.
func (f *fetcher) size() int {
	if f.queued > f.maxFetch/2 {
		return 0
	}
	return int(min(f.demand, int64(f.maxFetch))) - f.queued
}

func (f *fetcher) run(ctx context.Context) {
	defer close(f.queue)
	for ctx.Err() == nil && f.failure == nil {
		f.mu.Lock()
		size := f.size()
		f.mu.Unlock()
		if size <= 0 {
			await(ctx, f.wake)
		} else if err := f.fetch(size); err != nil {
			f.failure = f.outlast(ctx, err)
		}
	}
	if ctx.Err() != nil {
		f.handBack()
	}
}

func (f *fetcher) fetch(size int) error {
	batch, err := f.consumer.Fetch(size, natsjs.FetchMaxWait(f.fetchWait))
	if err != nil {
		return err
	}
	for delivery := range batch.Messages() {
		f.mu.Lock()
		f.queued++
		f.mu.Unlock()
		f.queue <- f.ledger.add(delivery)
	}
	return batch.Error()
}

// outlast pauses and returns nil if a later fetch may succeed where one failed with err.
func (f *fetcher) outlast(ctx context.Context, err error) error {
	switch {
	case errors.Is(err, nats.ErrNoResponders):
		// A consumer that is gone is as silent as one whose server is starting.
		if _, err := f.lookUp(ctx); errors.Is(err, natsjs.ErrConsumerNotFound) || errors.Is(err, natsjs.ErrStreamNotFound) {
			return f.blame(err)
		}
	case errors.Is(err, natsjs.ErrServerShutdown), errors.Is(err, natsjs.ErrConsumerLeadershipChanged),
		errors.Is(err, nats.ErrReconnectBufExceeded):
	default:
		return f.blame(err)
	}
	await(ctx, time.After(outagePause))
	return nil
}

// handBack lets other processes have what the pipeline never saw, without waiting
// for it to finish the rest.
func (f *fetcher) handBack() {
	for {
		select {
		case m := <-f.queue:
			_ = m.Nak(0) // see ledger
		default:
			return
		}
	}
}

// ending is what follows the closed queue.
func (f *fetcher) ending(context.Context) flux.Flux[*Message] {
	if f.failure == nil {
		return flux.Empty[*Message]()
	}
	return flux.Error[*Message](f.failure)
}

func await[T any](ctx context.Context, event <-chan T) {
	select {
	case <-event:
	case <-ctx.Done():
	}
}
