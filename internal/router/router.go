// Package router splits one stream into branches, and sends those as a stream of
// their own. It is behind groups, windows and parallel rails.
package router

import (
	"cmp"
	"container/list"
	"context"
	"slices"
	"time"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/engine"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/pool"
	"github.com/millrace-go/millrace/internal/queue"
)

// A Policy is what one operator adds to a Router. Only Route is needed.
type Policy[T, K any] struct {
	// Route looks at the next element, and ends with one call of Send or SendAll.
	Route func(v T)
	// Apart moves any source off the goroutines of the subscribers, not only one that may wait.
	Apart bool
	// Ready reports whether Route can be called now.
	Ready func() bool
	// Step reacts to the operator's own timers and inlets, while the source runs.
	Step func()
	// Left is called when the subscriber of an open branch has cancelled.
	Left func(key K)
	// Stop cancels those inlets, when the source has completed.
	Stop func()
}

// A Router is one subscription of a stage that sends branches.
//
// Invariants:
//   - It holds at most its bound of elements, over all branches together. The bound
//     grows at most once, by stretch.
//   - Each element is sent to a branch's subscriber, or discarded. Only if nobody
//     listens to discards does a finished branch keep its own for a late subscriber.
//   - Cancelling the outer stream stops new branches; the source runs on until the
//     open ones have ended.
//   - The Scope is held from the outer stream's end until the Core closes.
type Router[T, K any] struct {
	*engine.Core
	name   string
	bound  int
	in     *engine.Inlet[T]
	policy Policy[T, K]

	outer      outer
	down       engine.Ender
	send       func(*Branch[T, K]) (taken bool)
	pending    queue.FIFO[*Branch[T, K]] // not sent yet
	aloof      bool                      // the stage below might wait for a branch, so its goroutine must never run the Router
	announcing bool                      // a goroutine has the outer stream
	outerEnded bool
	outcome    error

	branches []*Branch[T, K] // those that are open or hold elements
	open     int
	held     int  // elements
	sealed   bool // no more branches will be opened
	drained  bool // the source has completed
	over     bool // no more subscribers are expected, as when the whole subscription has ended
	closed   bool
	forget   func()

	// For telling a jam from backpressure:
	unclaimed  list.List // the branches that were sent and have no subscriber
	listening  int       // open branches with a subscriber
	served     int       // entries in branches with a subscriber
	patience   *engine.Timer
	unwatch    func() bool
	waitingFor time.Duration
	turns      turns
	ordered    bool  // a branch's subscriber takes its turn
	impatient  bool  // a branch has been waited for in vain, so the next is not
	abandoned  error // made once, for every branch may be given up
}

// outer is the part of the outer stream's outlet that does not depend on its element type.
type outer struct {
	room      func() int64
	cancelled func() bool
	end       func(error)
}

// New returns the Plan that splits src, and sends each branch as wrap makes it. The
// stage's Buffer is the bound. Setup is part of attaching.
func New[T, K, G any](stage engine.Stage, src *engine.Plan[T], setup func(*Router[T, K]) Policy[T, K], wrap func(K, millrace.Publisher[T]) G) *engine.Plan[G] {
	stage.Upstream = src
	return engine.Hosted(stage, false, func(scope *engine.Scope, down engine.Sink[G]) engine.Subscription {
		r := &Router[T, K]{name: stage.Name, bound: stage.Buffer, down: down.Ender}
		r.aloof = !engine.NeverWaits(down.Ender)
		r.Core = engine.NewCoreBelow(scope, src)
		r.Step, r.OnClose, r.patience = r.step, r.shut, r.NewTimer()
		r.policy = setup(r)
		r.in = r.Open(r.unblocked(src), 0)

		out, taken := new(engine.Guest[G]), false
		out.Aloof = r.aloof
		out.Visit(r.Core, engine.Sink[G]{Ender: down.Ender, Next: func(g G) bool {
			taken = down.Next(g)
			return taken
		}}, nil)
		r.outer = outer{func() int64 { return out.Room() }, func() bool { return out.Cancelled() }, func(err error) {
			if out.Cancelled() { // the branches may keep the gate busy for ever
				go out.Dismiss().End(cmp.Or(err, engine.ErrCancelled))
			} else {
				out.End(err)
			}
		}}
		r.send = func(b *Branch[T, K]) bool {
			out.Emit(wrap(b.key, b.plan()))
			return taken
		}
		return out
	})
}

// Crowded reports whether as many branches wait for demand as the Router may hold elements.
func (r *Router[T, K]) Crowded() bool { return r.pending.Len() >= r.bound }

// Seal says that no more branches will be opened, so the outer stream can complete.
func (r *Router[T, K]) Seal() { r.sealed = true }

// Sealed reports whether NewBranch would return nil.
func (r *Router[T, K]) Sealed() bool { return r.sealed }

// Trigger subscribes to a further stream of the operator, one element at a time.
func (r *Router[T, K]) Trigger[U any](src *engine.Plan[U]) *engine.Inlet[U] {
	return r.Open(r.unblocked(src), 1)
}

// unblocked keeps a source that may wait off the goroutines of the branches' subscribers.
func (r *Router[T, K]) unblocked[U any](src *engine.Plan[U]) *engine.Plan[U] {
	if r.policy.Apart || src.Is(engine.Blocking) {
		return engine.Apart(src, r.Scope())
	}
	return src
}

// watchEnd is not part of attaching, for the subscription may end at any moment,
// even before. It reports whether the Router is still wanted.
func (r *Router[T, K]) watchEnd() bool {
	source := r.in.Lifeline()
	r.forget = r.Scope().AtEnd(func(outcome error) {
		defer r.Post(func() { r.conclude(outcome) })
		if outcome != nil && source != nil {
			source.Cancel() // the Router may be queued behind the very work that this stops
		}
	})
	if err := r.Scope().Interruption(); err != nil {
		r.Close(err)
	}
	return !r.closed
}

func (r *Router[T, K]) step() {
	if r.forget == nil && !r.watchEnd() {
		return
	}
	if r.outer.cancelled() {
		r.sealed = true
		for r.pending.Len() > 0 {
			r.pending.Pop().abandon(context.Canceled)
		}
	}
	if r.policy.Step != nil && !r.drained {
		r.announce() // which may make room for the policy to open a branch
		r.policy.Step()
	}
	// Events come first, so a branch that has just got its subscriber needs no queue.
	for r.announce(); !r.Interrupted() && r.routable(); r.announce() {
		r.policy.Route(r.in.Peek())
	}
	if !r.Live() {
		return
	}
	if r.in.Done() && !r.drained {
		r.drain()
	}
	if r.sealed && r.pending.Len() == 0 {
		r.endOuter()
	}
	if r.outerEnded && r.open == 0 {
		if r.in.Cancel(); r.held == 0 || r.over && r.served == 0 {
			r.Close(nil)
			return
		}
	}
	if r.in.Follow(int64(r.bound - r.held)); r.routable() {
		r.Again()
	}
	r.relieve()
}

func (r *Router[T, K]) routable() bool {
	return r.in.Ready() && r.Live() && (r.policy.Ready == nil || r.policy.Ready())
}

func (r *Router[T, K]) drain() {
	r.drained, r.sealed = true, true
	if r.policy.Stop != nil {
		r.policy.Stop()
	}
	for _, b := range slices.Backward(r.branches) { // which lets each remove itself
		b.Complete()
	}
}

// announce sends the branches that are wanted. A stage that might wait for one, as
// ForEach might, gets it on a goroutine, or the Router could not fill it meanwhile.
func (r *Router[T, K]) announce() {
	for r.pending.Len() > 0 && !r.announcing && r.outer.room() > 0 && !r.outer.cancelled() {
		b := r.pending.Pop()
		if !r.aloof {
			r.announced(b, r.send(b))
			continue
		}
		r.announcing = true
		go r.announceAside(b)
	}
}

func (r *Router[T, K]) announceAside(b *Branch[T, K]) {
	pool.GrowStack()
	var taken bool
	fault.Try(func() error { taken = r.send(b); return nil }, func(err error) {
		r.Post(func() {
			if r.announcing = false; err != nil {
				r.Close(err)
			}
			if r.announced(b, taken); r.closed {
				r.endOuter()
			}
		})
	})
}

func (r *Router[T, K]) announced(b *Branch[T, K], taken bool) {
	switch b.dropped = !taken; {
	case b.index < 0 || b.claimed.Load():
		return
	case b.dropped:
		b.waiting = r.unclaimed.PushFront(b)
	default:
		b.waiting = r.unclaimed.PushBack(b)
	}
	r.Scope().Outlast(nil, 1)
}

func (r *Router[T, K]) endOuter() {
	if r.outerEnded || r.announcing {
		return
	}
	if r.outerEnded = true; !r.closed {
		r.Scope().Hold()
	}
	if r.outer.end(r.outcome); r.over {
		r.conclude(nil) // for the branches that were sent after the consumer was done
	}
}

// conclude gives up on the branches without a subscriber, now that the consumer is done.
func (r *Router[T, K]) conclude(outcome error) {
	switch r.over = true; {
	case r.closed:
	case outcome != nil:
		r.Close(engine.ErrCancelled)
	default:
		for _, b := range slices.Backward(r.branches) {
			if !b.claimed.Load() && (!b.ended || r.Scope().Discards()) {
				b.abandon(r.errAbandoned())
			}
		}
	}
}

func (r *Router[T, K]) shut(outcome error) {
	r.closed, r.sealed, r.outcome = true, true, outcome
	if r.forget != nil {
		r.forget()
	}
	if r.unwatch != nil {
		r.unwatch()
	}
	r.pending = queue.FIFO[*Branch[T, K]]{}
	if !r.outerEnded { // that end may be heard before the last branch is discarded
		r.Scope().Hold()
	}
	defer r.Scope().Release()
	if r.outer.cancelled() && r.outerEnded && r.listening+r.served == 0 {
		r.Scope().Report(outcome)
	}
	r.endOuter()
	if outcome == nil {
		return
	}
	if !engine.IsFailure(outcome) {
		outcome = cmp.Or(r.Scope().Interruption(), context.Canceled)
	}
	r.abandonAll(outcome)
}

// abandonAll carries on if a callback below a branch calls Goexit.
func (r *Router[T, K]) abandonAll(outcome error) {
	defer func() {
		if len(r.branches) > 0 {
			r.abandonAll(outcome)
		}
	}()
	for len(r.branches) > 0 {
		r.branches[len(r.branches)-1].abandon(outcome)
	}
}
