package router

import (
	"container/list"
	"fmt"
	"sync/atomic"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/engine"
)

// BranchStage is the name of the stage that a Branch is.
const BranchStage = "Branch"

// A Branch is one of the streams that a Router sends. It takes one subscriber.
type Branch[T, K any] struct {
	// What an element touches comes first, for there may be more branches than fit in the cache.
	queue             backlog[T]
	claimed           atomic.Bool
	subscribed, ended bool
	dropped           bool // the stage below did not take it
	guest             engine.Guest[T]

	key     K
	router  *Router[T, K]
	reader  *engine.Scope // its subscriber's, which is read once that has signalled
	index   int           // in router.branches; -1 once it is out
	waiting *list.Element // in router.unclaimed
	outcome error
}

// NewBranch opens a Branch. Once the Router is sealed it returns nil, which is a
// Branch that discards everything.
func (r *Router[T, K]) NewBranch(key K) *Branch[T, K] {
	if r.sealed {
		return nil
	}
	b := &Branch[T, K]{key: key, router: r, index: len(r.branches)}
	r.branches = append(r.branches, b)
	r.pending.Push(b)
	r.open++
	return b
}

func (b *Branch[T, K]) plan() *engine.Plan[T] {
	return engine.Hosted(engine.Stage{Name: BranchStage}, false, func(scope *engine.Scope, down engine.Sink[T]) engine.Subscription {
		if b.claimed.Swap(true) {
			err := fmt.Errorf("%w: %s: each of its streams takes one subscriber; use Share or PublishWith", millrace.ErrInvalidArgument, b.router.name)
			return engine.Ended[T](err).Attach(scope, down)
		}
		b.guest.Aloof, b.reader = b.router.aloof, scope
		b.guest.Visit(b.router.Core, down, b.serve)
		return &b.guest
	})
}

// Hungry reports whether b would pass an element straight on.
func (b *Branch[T, K]) Hungry() bool {
	return b != nil && b.subscribed && b.queue.size == 0 && b.guest.Wanted()
}

// IsOpen reports whether b still takes elements.
func (b *Branch[T, K]) IsOpen() bool { return b != nil && !b.ended }

// Send gives the element at hand to b.
func (r *Router[T, K]) Send(b *Branch[T, K]) {
	switch v := r.in.Take(); {
	case !b.IsOpen():
		r.Scope().Discard(v)
	case b.Hungry():
		b.guest.Emit(v)
	default:
		r.held++
		b.push(entry[T]{element: v})
	}
}

// SendAll gives the element at hand to each of branches.
func (r *Router[T, K]) SendAll(branches []*Branch[T, K]) {
	e := entry[T]{r.in.Take(), &copies{left: 1}}
	r.held++
	defer r.release(e, false)
	for _, b := range branches {
		if b.Hungry() {
			e.copies.delivered = true
			b.guest.Emit(e.element)
		} else if b.IsOpen() {
			e.copies.left++
			b.push(e)
		}
	}
}

func (b *Branch[T, K]) push(e entry[T]) {
	if b.queue.push(e); b.subscribed {
		b.router.served++
	}
}

func (b *Branch[T, K]) pop(delivering bool) T {
	e := b.queue.pop()
	if b.subscribed {
		b.router.served--
	}
	b.router.release(e, delivering)
	return e.element
}

func (r *Router[T, K]) release(e entry[T], delivered bool) {
	r.patience.Stop()
	r.turns.asked = false
	if c := e.copies; c != nil {
		c.left, c.delivered = c.left-1, c.delivered || delivered
		if delivered = c.delivered; c.left > 0 {
			return
		}
	}
	if r.held--; !delivered {
		r.Scope().Discard(e.element)
	}
}

// serve answers the subscriber's signal.
func (b *Branch[T, K]) serve() {
	if r := b.router; !b.subscribed {
		b.subscribed, r.ordered = true, r.ordered || b.reader.Seat() != nil
		b.stopWaiting()
		if r.served += b.queue.size; !b.ended {
			r.listening++
			r.Scope().Outlast(b.reader, 1)
		}
	}
	for b.queue.size > 0 && b.guest.Wanted() {
		b.guest.Emit(b.pop(true))
	}
	if !b.guest.Cancelled() {
		b.settle()
		return
	}
	if left := b.router.policy.Left; left != nil && !b.ended {
		left(b.key)
	}
	b.abandon(engine.ErrCancelled)
}

// Complete ends b behind the elements that it holds.
func (b *Branch[T, K]) Complete() {
	if b.IsOpen() {
		b.close()
		b.settle()
	}
}

// abandon discards what b holds, and ends it now.
func (b *Branch[T, K]) abandon(outcome error) {
	if b.index >= 0 {
		b.outcome = outcome
	}
	if !b.ended {
		b.close()
	}
	for b.queue.size > 0 {
		b.pop(false)
	}
	b.settle()
}

func (b *Branch[T, K]) close() {
	b.ended = true
	if b.router.open--; b.subscribed {
		b.router.listening--
		b.router.Scope().Outlast(b.reader, -1)
	}
}

// settle lets go of b once it has nothing left to send.
func (b *Branch[T, K]) settle() {
	if !b.ended || b.queue.size > 0 {
		return
	}
	if r := b.router; b.index >= 0 {
		last := len(r.branches) - 1
		r.branches[b.index], r.branches[last].index = r.branches[last], b.index
		r.branches[last], r.branches, b.index = nil, r.branches[:last], -1
		b.stopWaiting()
	}
	if b.subscribed && !b.guest.Dismissed() {
		b.guest.Dismiss().End(b.outcome)
	}
}

func (b *Branch[T, K]) stopWaiting() {
	if b.waiting != nil {
		b.router.unclaimed.Remove(b.waiting)
		b.waiting = nil
		b.router.Scope().Outlast(nil, -1)
	}
}
