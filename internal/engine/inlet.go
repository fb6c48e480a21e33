package engine

import (
	"cmp"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/queue"
)

// An Inlet is one upstream of a Core: its demand, its queue and its end.
//
// Invariants:
//   - It holds no more elements than were requested.
//   - Each element that arrives is either taken or discarded.
//   - An element crosses at once. The sender that finds the gate free runs the
//     Core itself; otherwise it publishes the element with one atomic write.
type Inlet[T any] struct {
	queue queue.SPSC[T]
	port
	// Through, if set, takes an element at once, with no Step, when it is wanted and none is ahead of it.
	Through *Outlet[T]

	next, nextOnly func(T) bool // made once, so that reopening allocates nothing

	only    T // the element of a Single upstream, which crosses with the end
	hasOnly bool
	single  bool

	list               list[T] // read in place of an upstream
	at, listed, streak int
	credit             int64
}

// Open subscribes the Core to src. The Inlet keeps prefetch elements requested;
// with 0, the operator calls Request or Follow. Upstreams start in the order in
// which they were opened.
func (c *Core) Open[T any](src millrace.Publisher[T], prefetch int) *Inlet[T] {
	return c.openIn(NewInlet[T](c), func(parent *Scope) *Scope { return parent.child(true) }, PlanOf(src), prefetch)
}

// openIn connects in to plan, in the stoppable Scope that child makes.
func (c *Core) openIn[T any](in *Inlet[T], child func(parent *Scope) *Scope, plan *Plan[T], prefetch int) *Inlet[T] {
	if Node(plan) == c.main && !c.started && c.source == nil {
		in.scope = child(&c.scope)
		in.connect(plan, in.scope, false)
		c.source = in.up
	} else {
		if Node(plan) != c.main && (c.main != nil || c.result != nil) { // a hub has neither, and just one source
			plan = Beside(plan)
		}
		in.scope = child(c.inner)
		in.connect(plan, in.scope, c.lane != nil && !plan.Is(Inline))
	}
	in.begin(prefetch)
	return in
}

// NewInlet returns an Inlet with no upstream, for Reopen.
func NewInlet[T any](c *Core) *Inlet[T] {
	in := new(Inlet[T])
	in.init(c, in)
	return in
}

// Reopen is Open for an Inlet that is new or Done, and that is only ever
// cancelled with its Core. It allocates nothing of its own.
func (in *Inlet[T]) Reopen[_ lazy](plan *Plan[T], prefetch int) {
	in.connect(entrusted(in.core.inner, plan), cmp.Or(in.seated, in.core.inner), in.core.lane != nil && !plan.Is(Inline))
	in.begin(prefetch)
}

func (in *Inlet[T]) connect[_ lazy](plan *Plan[T], scope *Scope, hops bool) {
	if elements, ok := listOf(plan, scope); ok {
		in.list, in.single, in.at, in.listed, in.credit = elements, false, 0, 0, 0
		in.reopen(false)
		return
	}
	in.detached = plan.Is(Detached)
	in.up = in.attach(plan, scope, in.sink(plan.Is(Single), hops))
}

// pass sends v Through, and leaves the gate.
func (in *Inlet[T]) pass[_ lazy](v T) {
	c, returned := in.core, false
	defer func() {
		if !returned {
			c.carryOn(recover(), call{})
		}
	}()
	if in.ready++; in.took(1) {
		in.refillHolding(v)
	}
	in.Through.Emit(v)
	if returned = true; c.calls.pending() || !c.gate.leave() {
		c.drain()
	}
}

// arrived tells the Core of what has been put in the queue.
func (in *Inlet[T]) arrived[_ lazy](entered bool) {
	if entered {
		in.ready += in.queue.PollUnpublished()
		in.land()
	} else if in.queue.Publish(); in.arrival.raise() {
		in.announce()
	}
}

// sink prepares the Inlet for a new upstream.
func (in *Inlet[T]) sink[_ lazy](single, hops bool) Sink[T] {
	in.list, in.single = nil, single
	in.reopen(hops)
	in.core.opened()
	if single {
		if in.nextOnly == nil {
			in.nextOnly = func(v T) bool {
				in.only, in.hasOnly = v, true
				return true
			}
		}
		return Sink[T]{in.nextOnly, (*portEnding)(&in.port)}
	}
	if in.next == nil {
		in.next = func(v T) bool {
			entered := (!in.hops || !in.arrival.raised.Load()) && in.core.gate.enter()
			if entered && !in.hops && in.Through != nil && in.ready == 0 && in.Through.Wanted() && !in.cancelled {
				in.pass(v)
			} else {
				in.queue.Put(v)
				in.arrived(entered)
			}
			return true
		}
	}
	return Sink[T]{in.next, (*portEnding)(&in.port)}
}

func (in *Inlet[T]) begin[_ lazy](prefetch int) {
	in.prefetch = int64(prefetch)
	switch {
	case in.core.closed:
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
	switch {
	case in.list != nil:
		return in.list.at(in.at)
	case in.single:
		return in.only
	}
	return *in.queue.Front()
}

// Take removes the oldest element. The Inlet must be Ready.
func (in *Inlet[T]) Take[_ lazy]() T {
	if in.skipInList() {
		return in.list.at(in.at - 1)
	}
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
			in.core.scope.Discard(v)
		}
	}()
	in.refill()
	returned = true
}

// Skip is Take for an element that Peek has given, and that has been used up.
func (in *Inlet[T]) Skip[_ lazy]() {
	if in.skipInList() {
		return
	}
	if in.pop(); in.took(1) {
		in.refill()
	}
}

func (in *Inlet[T]) pop[_ lazy]() (v T) {
	switch {
	case in.list != nil:
		in.at++
		return in.list.at(in.at - 1)
	case in.single:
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
		if lane := in.core.lane; lane != nil {
			lane.spent += run
		}
		switch {
		case run == 1:
			out.Emit(in.Take())
		case in.list != nil:
			run = in.list.emit(in.at, in.at+run, out) - in.at
			if in.at += run; in.took(run) {
				in.refill()
			}
		default:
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
		if sent++; next(v) {
			out.demand.sent++
		}
	}
}

func (in *Inlet[T]) collect(atRest bool) {
	switch {
	case in.list != nil:
		in.streak = 0
		in.grant(0)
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
	if in.list != nil {
		in.ready = 0
	}
	for ; in.ready > 0; in.ready-- {
		in.core.scope.Discard(in.pop())
	}
}
