// Package router splits one stream into branches, and sends those as a stream of
// their own. It is behind groups, windows and parallel rails.
package router

import (
	"cmp"
	"container/list"
	"iter"
	"slices"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/loop"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/queue"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/stream"
)

// A Policy is what one operator adds to a Router. Only Route is needed.
type Policy[T, K any] struct {
	// Route looks at the next element, and ends with one call of Send or SendAll.
	Route func(v T)
	// Offload moves any source off the goroutines of the subscribers, not only one that may wait.
	Offload bool
	// Ready reports whether Route can be called now.
	Ready func() bool
	// Step reacts to the operator's own timers and inlets, while the source runs. An
	// operator that has one may end a branch without a further element.
	Step func()
	// Left is called when the subscriber of a branch has cancelled. If it is set, what that
	// subscriber has left behind starts a successor, which is otherwise nil.
	Left func(left, successor *Branch[T, K])
	// Stop is called when the source has completed. Branches that it leaves open complete next, the newest first.
	Stop func()
}

// A Router is one subscription of a stage that sends branches.
//
// Invariants:
//   - It holds at most its bound of elements, over all branches together. The bound
//     grows at most once, by stretch, unless the stage below collects the branches.
//   - Each element is sent to a branch's subscriber, or discarded. Only if nobody
//     listens to discards does a finished branch keep its own for a late subscriber.
//   - Cancelling the outer stream stops new branches; the source runs on until the
//     open ones have ended.
//   - The Scope is held from the outer stream's end until the Loop closes.
type Router[T, K any] struct {
	*loop.Loop
	name     string
	bound    int
	in       *loop.Inlet[T]
	policy   Policy[T, K]
	consumer *stream.Consumer // never nil

	outer      outer
	send       func(*Branch[T, K]) (taken bool)
	pending    queue.FIFO[*Branch[T, K]] // not sent yet
	withheld   int                       // branches that are not even pending, for the work on an earlier one goes on
	inTransit  queue.FIFO[*Branch[T, K]] // sent, and waiting for the scheduler
	announcer  announcer
	outerEnded bool
	outcome    error

	branches  list.List // of *Branch: those that are open or hold elements, oldest first
	unclaimed list.List // of *Branch: those that were sent and have no subscriber, dropped ones first
	open      int       // branches that take elements
	listening int       // open branches with a subscriber
	tied      int       // of those, the ones that keep a slot of the consumer
	held      int       // elements
	served    int       // entries in branches with a subscriber
	moves     uint64    // elements that have come or gone

	sealed  bool // no more branches will be opened
	drained bool // the source has completed
	over    bool // no more subscribers are expected, as when the whole subscription has ended
	forget  func()
	stall   stall
}

// outer is the part of the outer stream's outlet that does not depend on its element type.
type outer struct {
	room      func() int64
	cancelled func() bool
	end       func(error)
}

// New returns the Plan that splits src, and sends each branch as wrap makes it. The
// stage's Buffer is the bound. Setup is part of attaching.
func New[T, K, G any](stage meta.Stage, src *stream.Plan[T], setup func(*Router[T, K]) Policy[T, K], wrap func(K, millrace.Publisher[T]) G) *stream.Plan[G] {
	stage.Upstream, stage.Traits = src, meta.Streams
	return stream.Wire(stage, func(sc *scope.Scope, down stream.Receiver[G]) stream.Subscription {
		r := &Router[T, K]{name: stage.Name, bound: stage.Buffer, consumer: sc.Note[stream.Consumer]()}
		if r.consumer == nil {
			r.consumer = noConsumer
		} else {
			sc = sc.WithNote(scope.Plain, noConsumer) // it is not that of a Router above
		}
		scheduler := sc.SchedulerBelow(src.Facts())
		if next := down.Next; scheduler != nil {
			down.Next = func(g G) bool {
				taken := next(g)
				r.Post(func() { r.arrived(taken) })
				return taken
			}
		}
		return loop.AttachHosted(scheduler, sc, down, func(sc *scope.Scope, down stream.Receiver[G]) stream.Subscription {
			r.Loop = loop.NewBelow(sc, src)
			r.Step, r.OnClose = r.step, r.shut
			r.policy = setup(r)
			r.in = r.Open(r.unblocked(src), 0)
			return r.connect(down, wrap)
		})
	})
}

// connect makes down the outer stream.
func (r *Router[T, K]) connect[G any](down stream.Receiver[G], wrap func(K, millrace.Publisher[T]) G) stream.Subscription {
	out := new(loop.RemoteOutlet[G])
	out.Connect(r.Loop, down, loop.Joint, nil)
	r.send = func(b *Branch[T, K]) bool { return out.Emit(wrap(b.key, b.plan())) }
	r.outer = outer{func() int64 { return out.Room() }, func() bool { return out.Cancelled() }, func(err error) {
		switch {
		case !out.Cancelled():
			out.End(err)
		case r.open > 0: // the branches may keep the gate busy for ever
			go out.Disconnect().End(cmp.Or(err, scope.ErrCancelled))
		default:
			out.End(cmp.Or(err, scope.ErrCancelled))
		}
	}}
	return out
}

var noConsumer = new(stream.Consumer)

// Crowded reports whether as many branches wait for demand as the Router may hold elements.
func (r *Router[T, K]) Crowded() bool { return r.pending.Len() >= r.bound }

// Seal says that no more branches will be opened, so the outer stream can complete.
func (r *Router[T, K]) Seal() { r.sealed = true }

// Sealed reports whether NewBranch would return nil.
func (r *Router[T, K]) Sealed() bool { return r.sealed }

// Trigger subscribes to a further stream of the operator, one element at a time.
func (r *Router[T, K]) Trigger[U any](src *stream.Plan[U]) *loop.Inlet[U] {
	return r.Open(src, 1)
}

// unblocked keeps a source that may wait off the goroutines of the branches' subscribers.
func (r *Router[T, K]) unblocked(src *stream.Plan[T]) *stream.Plan[T] {
	if r.policy.Offload || src.Is(meta.Blocking) {
		return stream.Offload(src, r.Scope())
	}
	return src
}

func (r *Router[T, K]) step() {
	if r.forget == nil && !r.watchEnd() {
		return
	}
	if r.outer.cancelled() {
		r.sealed = true
		r.abandonUnsent()
	}
	if r.policy.Step != nil && !r.drained {
		r.announce() // which may make room for the policy to open a branch
		r.policy.Step()
	}
	// Events come first, so a branch that has just got its subscriber needs no queue.
	for r.announce(); !r.Interrupted() && r.routable(); r.announce() {
		r.moves++
		r.policy.Route(r.in.Peek())
	}
	if !r.Live() {
		return
	}
	if r.in.Done() && !r.drained {
		r.drain()
	}
	if r.drained {
		r.giveUpDropped()
	}
	if r.sealed && r.pending.Len()+r.withheld == 0 && !r.mayHaveSuccessor() {
		r.endOuter()
	}
	if r.outerEnded && r.finish() {
		return
	}
	if r.in.Follow(int64(r.bound - r.held)); r.routable() {
		r.Again()
	}
	r.checkStall()
}

func (r *Router[T, K]) routable() bool {
	return r.in.Ready() && r.Live() && (r.policy.Ready == nil || r.policy.Ready())
}

func (r *Router[T, K]) drain() {
	r.drained, r.sealed = true, true
	if r.policy.Stop != nil {
		r.policy.Stop()
	}
	for _, b := range slices.Backward(slices.Collect(each[T, K](&r.branches))) {
		b.Complete()
	}
}

// mayHaveSuccessor reports whether a subscriber may yet cancel a branch that holds elements.
func (r *Router[T, K]) mayHaveSuccessor() bool {
	if r.policy.Left == nil || r.held == 0 || r.announcer.busy || r.outer.cancelled() {
		return false
	}
	return r.served > 0 || r.outer.room() < int64(r.consumer.Slots) // the consumer is busy, and may be about to subscribe
}

// each returns the branches in one of a Router's lists. The loop may remove the one at hand.
func each[T, K any](branches *list.List) iter.Seq[*Branch[T, K]] {
	return func(yield func(*Branch[T, K]) bool) {
		for e := branches.Front(); e != nil; {
			b, _ := e.Value.(*Branch[T, K])
			if e = e.Next(); !yield(b) {
				return
			}
		}
	}
}
