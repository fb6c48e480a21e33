package resilience

import (
	"container/list"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/millrace-go/millrace/internal/fault"
)

const defaultMaxWaiting = 10_000

// A Bulkhead limits how many calls run at once. Others wait in order of arrival.
type Bulkhead struct {
	name     string
	maxWait  time.Duration
	admitted Permit // shared by all who need not wait

	// Under mu, nobody waits while a permit is free, so nobody can jump the queue.
	mu      sync.Mutex
	stats   Stats
	waiters list.List // of *waiter
}

type waiter struct {
	place    *list.Element
	timer    *time.Timer
	deadline time.Time // the caller's; zero if it has none
	decide   context.CancelCauseFunc
	decided  bool
	granted  bool
}

// NewBulkhead returns a guard that lets permits calls run at once. A further one
// waits for up to maxWait, which may be 0, among at most 10,000 or [MaxWaiting].
// Past either bound it gets [ErrSaturated].
func NewBulkhead(name string, permits int, maxWait time.Duration, options ...BulkheadOption) *Bulkhead {
	checkName("NewBulkhead", name).AtLeast("permits", permits, 1).AtLeast("maxWait", maxWait, 0).Must()
	b := &Bulkhead{name: name, maxWait: maxWait, stats: Stats{Name: name, Kind: "bulkhead", Permits: permits, MaxWaiting: defaultMaxWaiting}}
	b.admitted.Release = b.release
	configure("NewBulkhead", b, options)
	if maxWait == 0 {
		b.stats.MaxWaiting = 0
	}
	return b
}

// A BulkheadOption adjusts [NewBulkhead].
type BulkheadOption struct{ apply func(*Bulkhead) }

// MaxWaiting sets how many callers may wait for a permit.
func MaxWaiting(n int) BulkheadOption {
	fault.Check("MaxWaiting").AtLeast("n", n, 0).Must()
	return BulkheadOption{func(b *Bulkhead) { b.stats.MaxWaiting = n }}
}

// Resize sets the number of permits. More admit waiters at once; fewer take
// effect as running calls return. It panics if permits is below 1.
func (b *Bulkhead) Resize(permits int) {
	fault.Check("Resize").AtLeast("permits", permits, 1).Must()
	b.mu.Lock()
	defer b.mu.Unlock()
	b.stats.Permits = permits
	b.grant()
}

// String returns the bulkhead's name.
func (b *Bulkhead) String() string { return b.name }

// Do waits for a permit and calls fn. See the function [Do].
func (b *Bulkhead) Do(ctx context.Context, fn func(context.Context) error) error {
	return Do(ctx, b, fn)
}

// Stats returns a snapshot.
func (b *Bulkhead) Stats() Stats {
	b.mu.Lock()
	defer b.mu.Unlock()
	stats := b.stats
	stats.Waiting = b.waiters.Len()
	return stats
}

// Enter implements [Guard].
func (b *Bulkhead) Enter(ctx context.Context) (*Permit, error) {
	if b.name == "" {
		return nil, errNotConstructed("Bulkhead")
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.stats.InUse < b.stats.Permits {
		b.take()
		return &b.admitted, nil
	}
	if b.waiters.Len() >= b.stats.MaxWaiting {
		return nil, b.refuse(fmt.Sprintf("%d waiting, room for %d", b.waiters.Len(), b.stats.MaxWaiting))
	}
	turn, decide := context.WithCancelCause(context.Background())
	w := &waiter{decide: decide}
	w.deadline, _ = ctx.Deadline()
	w.place = b.waiters.PushBack(w)
	w.timer = time.AfterFunc(b.maxWait, func() { b.expire(w) })
	return &Permit{Turn: turn, Release: func() { b.leave(w) }}, nil
}

func (b *Bulkhead) release() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.stats.InUse--
	b.grant()
}

// leave also passes on a permit that came just as its waiter gave up.
func (b *Bulkhead) leave(w *waiter) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if w.granted {
		b.stats.InUse--
		b.grant()
	} else {
		b.dismiss(w, context.Canceled)
	}
}

func (b *Bulkhead) expire(w *waiter) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !w.decided {
		b.dismiss(w, b.refuse(fmt.Sprintf("no permit within %v", b.maxWait)))
	}
}

func (b *Bulkhead) grant() {
	for b.stats.InUse < b.stats.Permits && b.waiters.Len() > 0 {
		w := b.waiters.Front().Value.(*waiter) //nolint:errcheck // nothing else is stored
		if !w.deadline.IsZero() && time.Until(w.deadline) <= 0 {
			b.waiters.Remove(w.place) // its ctx is about to end, so its call could only fail
			continue
		}
		w.granted = true
		b.take()
		b.dismiss(w, ErrGranted)
	}
}

func (b *Bulkhead) take() {
	b.stats.InUse++
	b.stats.Admitted++
}

func (b *Bulkhead) dismiss(w *waiter, decision error) {
	b.waiters.Remove(w.place)
	w.decided = true
	w.timer.Stop()
	w.decide(decision)
}

func (b *Bulkhead) refuse(why string) error {
	b.stats.Rejected++
	return fmt.Errorf("%w: bulkhead %q: %d of %d permits in use, %s", ErrSaturated, b.name, b.stats.InUse, b.stats.Permits, why)
}
