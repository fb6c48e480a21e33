package resilience

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/pool"
)

// ErrClosed is the error of a lookup that a [Batcher] refused or gave up because it was closed.
var ErrClosed = errors.New("millrace: closed")

// A Batcher turns single lookups from many callers into one call for each batch.
type Batcher[K comparable, V any] struct {
	name string
	size int
	wait time.Duration
	load func(context.Context, []K) (map[K]V, error)

	mu      sync.Mutex
	open    *batch[K, V]              // the one that takes keys, if any
	loading map[*batch[K, V]]struct{} // those whose load has not returned
	closed  bool
	drained chan struct{} // closed once the Batcher is, and no load runs
}

// NewBatcher returns a Batcher that calls load, on a new goroutine, when a batch has
// size different keys or its first has waited for wait. Equal keys in a batch are
// joined, and their callers get the same value. Nothing is cached.
//
// A key that load leaves out of its map gets millrace.ErrEmpty. To fail some keys and
// not others, load returns [PartialError]. Any other error, or a panic, fails them all.
//
// The ctx of load belongs to no caller, and has none of their values. It is cancelled
// when the last of them has left. To limit or retry the calls, use a [Guard] or a
// [Backoff] inside load.
func NewBatcher[K comparable, V any](name string, size int, wait time.Duration, load func(ctx context.Context, keys []K) (map[K]V, error)) *Batcher[K, V] {
	checkName("NewBatcher", name).AtLeast("size", size, 1).Positive("wait", wait).Given("load", load != nil).Must()
	return &Batcher[K, V]{
		name: name, size: size, wait: wait, load: load,
		loading: map[*batch[K, V]]struct{}{}, drained: make(chan struct{}),
	}
}

// Load returns the value of key, its error, or the cause of ctx if that ends first.
func (b *Batcher[K, V]) Load(ctx context.Context, key K) (V, error) {
	joined, err := b.join(ctx, key)
	if err != nil {
		var zero V
		return zero, err
	}
	pool.Await(ctx, joined.answered.Done())
	return b.leave(ctx, joined, key)
}

// LoadFunc is [Batcher.Load] that waits on no goroutine. Unless it returns an error,
// it calls then exactly once, on a new goroutine.
func (b *Batcher[K, V]) LoadFunc(ctx context.Context, key K, then func(V, error)) error {
	if err := fault.Check("LoadFunc").Given("then", then != nil).Err; err != nil {
		return err
	}
	joined, err := b.join(ctx, key)
	if err != nil {
		return err
	}
	either, cancel := context.WithCancel(joined.answered)
	stop := context.AfterFunc(ctx, cancel)
	context.AfterFunc(either, func() {
		stop()
		then(b.leave(ctx, joined, key))
	})
	return nil
}

// Shutdown refuses new lookups, sends the open batch at once, and waits for every load
// to return. If ctx ends first, it does what Close does and returns the cause.
func (b *Batcher[K, V]) Shutdown(ctx context.Context) error {
	if b.name == "" {
		return errNotConstructed("Batcher")
	}
	b.mu.Lock()
	if b.open != nil {
		b.send()
	}
	b.refuseMore()
	b.mu.Unlock()
	select {
	case <-b.drained:
		return nil
	case <-ctx.Done():
		b.Close()
		return context.Cause(ctx)
	}
}

// Close refuses new lookups, fails those that wait with [ErrClosed], and cancels the
// loads that run. It does not wait for them.
func (b *Batcher[K, V]) Close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.open != nil {
		b.takeOpen().answer(nil, b.errClosed())
	}
	for running := range b.loading {
		running.answer(nil, b.errClosed())
	}
	b.refuseMore()
}

func (b *Batcher[K, V]) errClosed() error { return fmt.Errorf("%w: batcher %q", ErrClosed, b.name) }

func (b *Batcher[K, V]) refuseMore() {
	if !b.closed && len(b.loading) == 0 && b.drained != nil {
		close(b.drained)
	}
	b.closed = true
}

func (b *Batcher[K, V]) join(ctx context.Context, key K) (*batch[K, V], error) {
	if b.name == "" {
		return nil, errNotConstructed("Batcher")
	}
	if err := checkKey("Load", key).Err; err != nil {
		return nil, err
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed {
		return nil, b.errClosed()
	}
	if b.open == nil {
		fresh := newBatch[K, V]()
		fresh.timer = time.AfterFunc(b.wait, func() { b.sendIfOpen(fresh) })
		b.open = fresh
	}
	joined := b.open
	joined.add(key)
	if len(joined.wanted) == b.size {
		b.send()
	}
	return joined, nil
}

// leave returns the caller's result, once its batch is answered or its ctx has ended.
func (b *Batcher[K, V]) leave(ctx context.Context, joined *batch[K, V], key K) (V, error) {
	if joined.answered.Err() != nil {
		return joined.result(b.name, key)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	joined.remove(key)
	if len(joined.wanted) == 0 {
		if b.open == joined {
			b.takeOpen()
		}
		joined.answer(nil, context.Canceled)
	}
	var zero V
	return zero, context.Cause(ctx)
}

func (b *Batcher[K, V]) sendIfOpen(due *batch[K, V]) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.open == due {
		b.send()
	}
}

func (b *Batcher[K, V]) takeOpen() *batch[K, V] {
	taken := b.open
	b.open = nil
	taken.timer.Stop()
	return taken
}

// send starts the load of the open batch.
func (b *Batcher[K, V]) send() {
	sent := b.takeOpen()
	b.loading[sent] = struct{}{}
	keys := sent.keys()
	go fault.Guard(func() {
		values, err := b.load(sent.answered, keys)
		b.finish(sent, values, err)
	}, func(panicked error) {
		if !b.finish(sent, nil, panicked) {
			fault.Log(context.Background(), panicked)
		}
	})
}

// finish answers a batch whose load has returned, and reports whether anyone still waited.
func (b *Batcher[K, V]) finish(sent *batch[K, V], values map[K]V, err error) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	heard := sent.answer(values, err)
	delete(b.loading, sent)
	if b.closed && len(b.loading) == 0 {
		close(b.drained)
	}
	return heard
}
