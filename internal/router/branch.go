package router

import (
	"container/list"
	"fmt"
	"runtime"
	"sync/atomic"
	"weak"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/loop"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/stream"
)

// BranchStage is the name of the stage that a Branch is.
const BranchStage = "Branch"

// A Branch is one of the streams that a Router sends. It takes one subscriber.
type Branch[T, K any] struct {
	// What an element touches comes first, for there may be more branches than fit in the cache.
	queue             backlog[T]
	claimed           atomic.Bool
	subscribed, ended bool
	delivered         bool // its subscriber has had an element
	dropped           bool // the stage below did not take it
	tied              bool // its subscriber keeps a slot of the Router's consumer
	out               loop.RemoteOutlet[T]

	key     K
	router  *Router[T, K]
	reader  *scope.Scope // its subscriber's, which is read once that has signalled
	seat    *loop.Seat
	place   *list.Element // in router.branches; nil once it is out
	waiting *list.Element // in router.unclaimed
	sent    *handle[T, K] // while it is being sent
	handle  weak.Pointer[handle[T, K]]
	outcome error

	next     *Branch[T, K] // of the same key, while the work on this one goes on
	withheld bool          // it is the next of another
}

// A handle is what the user's stream has of a Branch. Once it is garbage, nobody can subscribe.
type handle[T, K any] struct{ branch *Branch[T, K] }

// NewBranch opens a Branch. Once the Router is sealed it returns nil, which is a
// Branch that discards everything.
func (r *Router[T, K]) NewBranch(key K) *Branch[T, K] {
	if r.sealed {
		return nil
	}
	b := r.add(key)
	r.pending.Push(b)
	return b
}

func (r *Router[T, K]) add(key K) *Branch[T, K] {
	b := &Branch[T, K]{key: key, router: r}
	b.place = r.branches.PushBack(b)
	r.open++
	return b
}

func (b *Branch[T, K]) plan() *stream.Plan[T] {
	b.sent = &handle[T, K]{b}
	stage := meta.Stage{Name: BranchStage, Traits: meta.Tied | meta.Direct | meta.Volatile, OnDiscard: func() { b.router.Post(b.drop) }}
	return loop.Hosted(stage, false, b.sent.attach)
}

func (h *handle[T, K]) attach(sc *scope.Scope, down stream.Receiver[T]) stream.Subscription {
	defer runtime.KeepAlive(h)
	b, r, mode := h.branch, h.branch.router, loop.Joint
	if b.claimed.Swap(true) {
		err := fmt.Errorf("%w: %s: each of its streams takes one subscriber; use Share or PublishWith", millrace.ErrInvalidArgument, r.name)
		return stream.Failed[T](err).Attach(sc, down)
	}
	if !sc.SameSubscription(r.Scope()) {
		mode = loop.Async
		r.announcer.stopWaiting()
	}
	sc.CannotReplayWithout(r.Scope(), r.name)
	b.reader = sc
	b.out.Connect(r.Loop, down, mode, b.serve)
	return &b.out
}

// Key returns the key that b was opened with.
func (b *Branch[T, K]) Key() K { return b.key }

// HasDemand reports whether b would pass an element straight on.
func (b *Branch[T, K]) HasDemand() bool {
	return b != nil && b.subscribed && b.queue.size == 0 && b.out.Wanted()
}

func (b *Branch[T, K]) starves() bool { return b.IsOpen() && b.HasDemand() }

// IsOpen reports whether b still takes elements.
func (b *Branch[T, K]) IsOpen() bool { return b != nil && !b.ended }

// IsEmpty reports whether b holds no element.
func (b *Branch[T, K]) IsEmpty() bool { return b.queue.size == 0 }

// Send gives the element at hand to b.
func (r *Router[T, K]) Send(b *Branch[T, K]) {
	switch v := r.in.Take(); {
	case !b.IsOpen():
		r.Scope().Drop(v)
	case b.HasDemand() && b.out.Claim():
		b.emit(v)
	default:
		r.held++
		b.push(entry[T]{element: v})
	}
}

// SendAll gives the element at hand to each of branches.
func (r *Router[T, K]) SendAll(branches []*Branch[T, K]) {
	e := entry[T]{r.in.Take(), &copies{left: 1}}
	r.held++
	defer r.release(e, false, millrace.DiscardFiltered)
	for _, b := range branches {
		if b.HasDemand() && b.out.Claim() {
			e.copies.delivered = true
			b.emit(e.element)
		} else if b.IsOpen() {
			e.copies.left++
			b.push(e)
		}
	}
}

func (b *Branch[T, K]) emit(v T) {
	b.delivered = true
	b.out.Emit(v)
}

func (b *Branch[T, K]) push(e entry[T]) {
	b.queue.push(e)
	if b.subscribed {
		b.router.served++
	}
}

func (b *Branch[T, K]) pop(delivering bool) T {
	e, reason := b.queue.pop(), millrace.DiscardCancelled
	if b.subscribed {
		b.router.served--
	} else if b.dropped {
		reason = millrace.DiscardFiltered
	}
	b.router.release(e, delivering, reason)
	return e.element
}

func (r *Router[T, K]) release(e entry[T], delivered bool, reason millrace.DiscardReason) {
	r.moves++
	if c := e.copies; c != nil {
		c.left, c.delivered = c.left-1, c.delivered || delivered
		delivered = c.delivered
		if c.left > 0 {
			return
		}
	}
	r.held--
	if !delivered {
		r.Scope().DiscardAs(e.element, reason)
	}
}

// serve answers the subscriber's signal.
func (b *Branch[T, K]) serve() {
	if !b.subscribed {
		b.subscribe()
	}
	for b.queue.size > 0 && b.out.Claim() {
		b.emit(b.pop(true))
	}
	if !b.out.Cancelled() {
		b.settle()
		return
	}
	if left := b.router.policy.Left; left != nil && b.place != nil {
		left(b, b.handOver())
	}
	b.abandon(scope.ErrCancelled)
}

func (b *Branch[T, K]) subscribe() {
	r := b.router
	b.subscribed, b.seat = true, b.reader.Note[loop.Seat]()
	r.stall.seated = r.stall.seated || b.seat != nil
	r.served += b.queue.size
	b.stopWaiting()
	if b.ended {
		return
	}
	r.listening++
	if slot := b.reader.Note[stream.TiedSlot](); slot != nil && slot.Of == r.consumer {
		b.tied = true
		r.tied++
	}
}

// handOver moves what a cancelled Branch holds to a new one, if there can be one. A subscriber
// that has taken nothing would only leave it again.
func (b *Branch[T, K]) handOver() *Branch[T, K] {
	r := b.router
	if !b.delivered || b.queue.size == 0 || r.outerEnded || r.outer.cancelled() || r.Closed() {
		return nil
	}
	successor := r.add(b.key)
	r.pending.Push(successor)
	r.served -= b.queue.size
	successor.queue, b.queue = b.queue, backlog[T]{}
	if b.ended {
		successor.close()
	}
	return successor
}

// Complete ends b behind the elements that it holds.
func (b *Branch[T, K]) Complete() {
	if b.IsOpen() {
		b.close()
		b.settle()
	}
}

// giveUp abandons a Branch that has no subscriber.
func (b *Branch[T, K]) giveUp() {
	r := b.router
	if r.stall.errGivenUp == nil {
		r.stall.errGivenUp = fmt.Errorf("%w: %s: this stream was passed over, and its elements were discarded; "+
			"subscribe to it within the subscription that sent it", millrace.ErrOverflow, r.name)
	}
	b.abandon(r.stall.errGivenUp)
}

// abandon discards what b holds, and ends it now.
func (b *Branch[T, K]) abandon(outcome error) {
	if b.place != nil {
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
	r := b.router
	b.ended = true
	r.open--
	if b.subscribed {
		r.listening--
	}
	if b.tied {
		r.tied--
	}
}

// settle lets go of b once it has nothing left to send.
func (b *Branch[T, K]) settle() {
	if !b.ended || b.queue.size > 0 {
		return
	}
	if b.place != nil {
		b.router.branches.Remove(b.place)
		b.place = nil
		b.stopWaiting()
		b.stopWithholding()
	}
	if b.subscribed {
		if down := b.out.Disconnect(); down != nil {
			down.End(b.outcome)
		}
	}
}

func (b *Branch[T, K]) stopWaiting() {
	if b.waiting != nil {
		b.router.unclaimed.Remove(b.waiting)
		b.waiting = nil
	}
}
