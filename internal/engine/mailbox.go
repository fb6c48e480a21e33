package engine

import (
	"sync"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/queue"
)

// A Mailbox is an upstream of a Core that is never slowed down. The sender itself
// makes room, so the bound holds even while the Core is busy with a slow consumer.
//
// Invariants:
//   - It holds at most Size elements, plus the demand of Credit up to followLimit.
//   - Each element that arrives is either polled or discarded.
type Mailbox[T any] struct {
	port
	limits MailboxLimits[T]

	mu    sync.Mutex
	queue queue.FIFO[T]
	sent  int64 // how much of the demand of limits.Credit is used up
}

// MailboxLimits say how much a Mailbox holds, and what gives way when it is full:
// by default, the element that arrives.
type MailboxLimits[T any] struct {
	Size       int
	DropOldest bool
	Overflow   func() error // if set, makes the error that closes the Core instead
	Credit     *Outlet[T]   // if set, elements that it has asked for do not count
}

// OpenMailbox subscribes the Core to src with unbounded demand. It is part of setup.
func (c *Core) OpenMailbox[T any](src *Plan[T], limits MailboxLimits[T]) *Mailbox[T] {
	b := &Mailbox[T]{limits: limits}
	b.init(c, b)
	b.enlist()
	c.open++
	main := Node(src) == c.main && c.source == nil
	if main {
		b.scope = c.scope.child(true)
	} else {
		b.scope, b.hops = c.inner.child(true), c.lane != nil && !src.Is(Inline)
	}
	var up Subscription
	up = src.Attach(b.scope, Sink[T]{func(v T) bool {
		b.receive(v, up)
		return true
	}, (*portEnding)(&b.port)})
	if b.up = up; main {
		c.source = up
	}
	b.Request(millrace.Unbounded)
	return b
}

func (b *Mailbox[T]) receive(v T, up Subscription) {
	c := b.core
	if dropped, full := b.put(v); full {
		c.scope.Discard(dropped)
		if b.limits.Overflow != nil {
			err := b.limits.Overflow()
			c.Post(func() { c.Close(err) })
			up.Cancel()
			return
		}
	}
	if !b.hops && c.gate.enter() {
		b.collect(true)
		b.land()
	} else if b.arrival.raise() {
		b.signal(&b.arrival.event)
	}
}

func (b *Mailbox[T]) put(v T) (dropped T, full bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	var credit int64
	if out := b.limits.Credit; out != nil {
		credit = min(max(0, remaining(out.demand.requested.Load(), b.sent)), followLimit) // a discard counts as sent
	}
	if full = b.queue.Len()-int(credit) >= b.limits.Size; full {
		if !b.limits.DropOldest {
			return v, true
		}
		dropped = b.queue.Pop()
	}
	b.queue.Push(v)
	return dropped, full
}

// Poll removes the oldest element, if there is one.
func (b *Mailbox[T]) Poll() (v T, ok bool) {
	b.mu.Lock()
	if ok = b.queue.Len() > 0; ok {
		v = b.queue.Pop()
	}
	if out := b.limits.Credit; out != nil {
		if b.sent = out.demand.sent; ok {
			b.sent++
		}
	}
	b.ready = b.queue.Len()
	b.mu.Unlock()
	b.retire()
	return v, ok
}

func (b *Mailbox[T]) collect(bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.ready = b.queue.Len()
}

func (b *Mailbox[T]) discardReady() {
	for v, ok := b.Poll(); ok; v, ok = b.Poll() {
		b.core.scope.Discard(v)
	}
}

func (*Mailbox[T]) grant(int64) bool { return false }
