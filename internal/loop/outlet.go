package loop

import (
	"sync/atomic"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/stream"
)

// An Outlet is one downstream of a Loop: its demand and its one end. Request and
// Cancel are for any goroutine; the rest belongs behind the gate.
type Outlet[T any] struct {
	next func(T) bool
	outletState
}

// outletState is the part of an Outlet that does not depend on the element type.
type outletState struct {
	// OnSignal, if set, is called before Step when the downstream has requested or cancelled.
	OnSignal func()

	demand    stream.Demand
	cancelled atomic.Bool
	begun     atomic.Bool
	ended     bool
	hops      bool // requests come from outside the Loop's scheduler
	loop      *Loop
	signal    flag
	exit      pendingEnd
}

// An OutletState is an Outlet of any element type.
type OutletState = *outletState

// State returns the part of an Outlet that does not depend on the element type.
func (t *outletState) State[_ lazy]() OutletState { return t }

// NewOutlet adds a downstream to lp, and may be called from any goroutine. The
// operator must End it, also when it is Cancelled or lp has closed.
func NewOutlet[T any](lp *Loop, down stream.Receiver[T]) *Outlet[T] {
	o := &Outlet[T]{next: down.Next}
	o.init(lp, down.Ender)
	return o
}

func (t *outletState) init[_ lazy](lp *Loop, down scope.Ender) {
	t.loop, t.exit.down, t.signal.handler = lp, down, (*outletSubscription)(t)
}

// Emit sends v, which must be Wanted, and reports whether it used up demand.
func (o *Outlet[T]) Emit[_ lazy](v T) (taken bool) {
	if taken = o.next(v); taken {
		o.demand.Sent++
	}
	return taken
}

// End sends the outcome once the Loop has left its gate. Later calls do nothing.
func (o *Outlet[T]) End[_ lazy](outcome error) {
	o.next = nil
	o.end(outcome)
}

func (t *outletState) end[_ lazy](outcome error) {
	if !t.ended {
		t.ended, t.exit.outcome = true, outcome
		t.loop.calls.end(&t.exit)
	}
}

// Wanted reports whether the downstream will take an element now.
func (t *outletState) Wanted[_ lazy]() bool {
	return t.demand.Requested.Load() > t.demand.Sent && !t.cancelled.Load() && !t.ended
}

// Room returns the demand that has not been met.
func (t *outletState) Room[_ lazy]() int64 { return t.demand.Room() }

// Cancelled reports whether the downstream has cancelled.
func (t *outletState) Cancelled[_ lazy]() bool { return t.cancelled.Load() }

// outletSubscription is an outletState as its downstream sees it. As with relaySubscription, its methods are not
// promoted to each Outlet[T].
type outletSubscription outletState

// Subscription returns the Subscription for the downstream.
func (t *outletState) Subscription[_ lazy]() stream.Subscription { return (*outletSubscription)(t) }

// Request implements Subscription.
func (l *outletSubscription) Request(n int64) {
	t := (*outletState)(l)
	if t.demand.Add(n) == millrace.Unbounded {
		return
	}
	if t.hops && t.begun.Swap(true) {
		if t.signal.raise() {
			t.loop.postRemote(&t.signal.event)
		}
		return
	}
	t.wake()
}

// Cancel implements Subscription. For the outlet of a Machine, it reaches the
// running callbacks and the main upstream without waiting for the gate.
func (l *outletSubscription) Cancel() {
	t := (*outletState)(l)
	if t.cancelled.Swap(true) {
		return
	}
	lp := t.loop
	if lp.result != t {
		t.wake()
		return
	}
	if lp.task != nil {
		defer lp.task.steal()
	}
	defer t.wake()
	if lp.source != nil {
		defer lp.source.Cancel()
	}
	lp.scope.Stop(nil)
	if lp.source != nil && lp.gate.owned() { // it is held up with an element
		lp.scope.LoseIfTimedOut()
	}
}

func (t *outletState) wake[_ lazy]() {
	if t.OnSignal == nil && t.loop.gate.enter() {
		drain(t.loop)
	} else if t.signal.raise() {
		t.loop.post(&t.signal.event)
	}
}

func (l *outletSubscription) handle() {
	l.signal.lower()
	if l.OnSignal != nil {
		l.OnSignal()
	}
}
