package loop

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/queue"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/stream"
)

// An Inlet is one upstream of a Loop: its demand, its queue and its end.
//
// Invariants:
//   - It holds no more elements than were requested.
//   - Each element that arrives is either taken or discarded.
//   - An element crosses at once. The sender that finds the gate free runs the
//     Loop itself; otherwise it publishes the element with one atomic write.
type Inlet[T any] struct {
	queue queue.SPSC[T]
	inletState
	// Through, if set, takes an element at once, with no Step, when it is wanted and none is ahead of it.
	Through *Outlet[T]

	next, nextOnly func(T) bool // made once, so that reopening allocates nothing

	only    T // the element of a Single upstream, which crosses with the end
	hasOnly bool
	single  bool
}

// Open subscribes the Loop to src. The Inlet keeps prefetch elements requested;
// with 0, the operator calls Request or Follow. Upstreams start in the order in
// which they were opened.
func (lp *Loop) Open[T any](src millrace.Publisher[T], prefetch int) *Inlet[T] {
	return lp.openIn(NewInlet[T](lp), func(parent *scope.Scope) *scope.Scope { return parent.Child(scope.Stoppable) }, stream.PlanOf(src), prefetch)
}

// OpenTracked is Open for a stage that may recover from the failure of plan.
func (lp *Loop) OpenTracked[T any](plan *stream.Plan[T], losses *scope.Losses) *Inlet[T] {
	return lp.openIn(NewInlet[T](lp), func(parent *scope.Scope) *scope.Scope { return losses.Track(parent).Child(scope.Stoppable) }, plan, 0)
}

// openIn connects in to plan, in the stoppable Scope that child makes.
func (lp *Loop) openIn[T any](in *Inlet[T], child func(parent *scope.Scope) *scope.Scope, plan *stream.Plan[T], prefetch int) *Inlet[T] {
	if meta.Node(plan) == lp.main && !lp.started && lp.source == nil {
		in.scope = child(&lp.scope)
		in.connect(plan, in.scope, false)
		lp.source = in.up
	} else {
		if (meta.Node(plan) != lp.main || !lp.started) && (lp.main != nil || lp.result != nil) { // a hub has neither, and just one source
			plan = stream.OffloadIfBlocking(plan)
		}
		in.scope = child(lp.inner)
		in.connect(plan, in.scope, lp.task != nil && !plan.Is(meta.Inline))
	}
	in.begin(prefetch)
	return in
}

// NewInlet returns an Inlet with no upstream, for Reopen.
func NewInlet[T any](lp *Loop) *Inlet[T] {
	in := new(Inlet[T])
	in.init(lp, in)
	return in
}

// Reopen is Open for an Inlet that is new or Done, and that is only ever
// cancelled with its Loop. It allocates nothing of its own.
func (in *Inlet[T]) Reopen[_ lazy](sc *scope.Scope, plan *stream.Plan[T], prefetch int) {
	in.connect(plan, sc, in.loop.task != nil && !plan.Is(meta.Inline))
	in.begin(prefetch)
}

func (in *Inlet[T]) connect[_ lazy](plan *stream.Plan[T], sc *scope.Scope, hops bool) {
	in.traits = plan.Facts().Traits
	in.detached, in.prompt = plan.Is(meta.Detached), plan.Is(meta.Inline) && !plan.Is(meta.Blocking)
	in.up = plan.Attach(sc, in.receiver(plan.Is(meta.Single), hops))
}

// pass sends v Through, and leaves the gate.
func (in *Inlet[T]) pass[_ lazy](v T) {
	lp, returned := in.loop, false
	defer func() {
		if !returned {
			lp.resumeAfterPanic(recover(), call{})
		}
	}()
	in.ready++
	if in.took(1) {
		in.refillHolding(v)
	}
	in.Through.Emit(v)
	returned = true
	if lp.calls.pending() || !lp.gate.leave() {
		drain(lp)
	}
}

// arrived tells the Loop of what has been put in the queue.
func (in *Inlet[T]) arrived[_ lazy](entered bool) {
	if entered {
		in.ready += in.queue.PollUnpublished()
		in.land()
	} else if in.queue.Publish(); in.arrival.raise() {
		in.announce()
	}
}

// receiver prepares the Inlet for a new upstream.
func (in *Inlet[T]) receiver[_ lazy](isSingle, hops bool) stream.Receiver[T] {
	in.single = isSingle
	in.reopen(hops)
	in.loop.opened()
	if isSingle {
		if in.nextOnly == nil {
			in.nextOnly = func(v T) bool {
				in.only, in.hasOnly = v, true
				return true
			}
		}
		return stream.To(in.nextOnly, (*inletEnding)(&in.inletState))
	}
	if in.next == nil {
		in.next = func(v T) bool {
			entered := (!in.hops || !in.arrival.raised.Load()) && !in.staysOut() && in.loop.gate.enter()
			if entered && !in.hops && in.Through != nil && in.ready == 0 && in.Through.Wanted() && !in.cancelled {
				in.pass(v)
			} else {
				if entered {
					in.queue.Rewind()
				}
				in.queue.Put(v)
				in.arrived(entered)
			}
			return true
		}
	}
	return stream.To(in.next, (*inletEnding)(&in.inletState))
}

func (in *Inlet[T]) begin[_ lazy](prefetch int) {
	in.prefetch = int64(prefetch)
	switch {
	case in.loop.closed:
		in.Cancel()
	case in.single && prefetch > 0:
		in.Request(millrace.Unbounded) // which is the cheapest, and comes to the same
	default:
		in.Request(in.prefetch)
	}
}

// Peek returns the element that Take would. Run callbacks on it before taking
// it, so that it is discarded if they panic.
func (in *Inlet[T]) Peek[_ lazy]() T {
	if in.single {
		return in.only
	}
	return *in.queue.Front()
}

// Take removes the oldest element. The Inlet must be Ready.
func (in *Inlet[T]) Take[_ lazy]() T {
	v := in.pop()
	if in.took(1) {
		in.refillHolding(v)
	}
	return v
}

// refillHolding discards v if a callback within the request calls Goexit.
func (in *Inlet[T]) refillHolding[_ lazy](v T) {
	returned := false
	defer func() {
		if !returned {
			in.loop.scope.Discard(v)
		}
	}()
	in.refill()
	returned = true
}

// Skip is Take for an element that Peek has given, and that has been used up.
func (in *Inlet[T]) Skip[_ lazy]() {
	if in.pop(); in.took(1) {
		in.refill()
	}
}

func (in *Inlet[T]) pop[_ lazy]() (v T) {
	if in.single {
		v, in.only, in.hasOnly = in.only, v, false
		return v
	}
	return in.queue.Pop()
}

// Forward emits the Inlet's elements for as long as they are ready and wanted.
func (in *Inlet[T]) Forward[_ lazy](out *Outlet[T]) {
	for in.ready > 0 && out.Wanted() {
		run := int(min(int64(in.ready), out.Room()))
		if untilRefill := in.expected - in.prefetch/4; in.prefetch > 0 && !in.ended {
			run = int(min(int64(run), max(1, untilRefill)))
		}
		if task := in.loop.task; task != nil {
			task.spent += run
		}
		if run == 1 {
			out.Emit(in.Take())
		} else {
			in.forwardQueued(run, out)
		}
	}
}

func (in *Inlet[T]) forwardQueued[_ lazy](run int, out *Outlet[T]) {
	elements, sent, next := in.queue.Run(run), 0, out.next
	defer func() {
		if in.queue.Skip(sent); in.took(sent) {
			in.refill()
		}
	}()
	for _, v := range elements {
		if out.cancelled.Load() {
			break
		}
		sent++
		if next(v) {
			out.demand.Sent++
		}
	}
}

func (in *Inlet[T]) collect(atRest bool) {
	switch {
	case in.single:
		if atRest && in.hasOnly {
			in.ready = 1
		}
	case atRest:
		in.ready += in.queue.PollUnpublished()
	default:
		in.ready += in.queue.Poll()
	}
}

func (in *Inlet[T]) discardReady() {
	for ; in.ready > 0; in.ready-- {
		stream.DiscardOf(&in.loop.scope, in.traits, in.pop())
	}
}
