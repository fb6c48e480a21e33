package loop

import (
	"sync"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/queue"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/stream"
)

// A Mailbox is an upstream of a Loop that is never slowed down. The sender itself
// makes room, so the bound holds even while the Loop is busy with a slow consumer.
//
// Invariants:
//   - It holds at most Size elements, plus the demand of Credit up to followLimit.
//   - Each element that arrives is either polled or discarded.
type Mailbox[T any] struct {
	inletState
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
	Overflow   func() error // if set, makes the error that closes the Loop instead
	Credit     *Outlet[T]   // if set, elements that it has asked for do not count
}

// OpenMailbox subscribes the Loop to src with unbounded demand. It is part of setup.
func (lp *Loop) OpenMailbox[T any](src *stream.Plan[T], limits MailboxLimits[T]) *Mailbox[T] {
	b := &Mailbox[T]{limits: limits}
	b.init(lp, b)
	b.register()
	lp.open++
	main := meta.Node(src) == lp.main && lp.source == nil
	if main {
		b.scope = lp.scope.Child(scope.Stoppable)
	} else {
		b.scope, b.hops = lp.inner.Child(scope.Stoppable), lp.task != nil && !src.Is(meta.Inline)
	}
	var up stream.Subscription
	up = src.Attach(b.scope, stream.To(func(v T) bool {
		b.receive(v, up)
		return true
	}, (*inletEnding)(&b.inletState)))
	if b.up = up; main {
		lp.source = up
	}
	b.Request(millrace.Unbounded)
	return b
}

func (b *Mailbox[T]) receive(v T, up stream.Subscription) {
	lp := b.loop
	if dropped, full := b.put(v); full {
		lp.scope.Drop(dropped)
		if b.limits.Overflow != nil {
			err := b.limits.Overflow()
			lp.Post(func() { lp.Close(err) })
			up.Cancel()
			return
		}
	}
	if !b.hops && lp.gate.enter() {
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
		credit = min(max(0, stream.Remaining(out.demand.Requested.Load(), b.sent)), followLimit) // a discard counts as sent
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
		if b.sent = out.demand.Sent; ok {
			b.sent++
		}
	}
	b.ready = b.queue.Len()
	b.mu.Unlock()
	b.deregister()
	return v, ok
}

func (b *Mailbox[T]) collect(bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.ready = b.queue.Len()
}

func (b *Mailbox[T]) discardReady() {
	for v, ok := b.Poll(); ok; v, ok = b.Poll() {
		b.loop.scope.Discard(v)
	}
}
