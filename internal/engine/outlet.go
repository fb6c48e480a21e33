package engine

import "sync/atomic"

// An Outlet is one downstream of a Core: its demand and its one end. Request and
// Cancel are for any goroutine; the rest belongs behind the gate.
type Outlet[T any] struct {
	next func(T) bool
	tap
}

// tap is the part of an Outlet that does not depend on the element type.
type tap struct {
	// OnSignal, if set, is called before Step when the downstream has requested or cancelled.
	OnSignal func()

	demand    demand
	cancelled atomic.Bool
	begun     atomic.Bool
	ended     bool
	hops      bool // requests come from outside the Core's home
	core      *Core
	signal    flag
	exit      exit
}

// NewOutlet adds a downstream to c, and may be called from any goroutine. The
// operator must End it, also when it is Cancelled or c has closed.
func NewOutlet[T any](c *Core, down Sink[T]) *Outlet[T] {
	o := new(Outlet[T])
	o.init(c, down)
	return o
}

func (o *Outlet[T]) init[_ lazy](c *Core, down Sink[T]) {
	o.next, o.core, o.exit.down = down.Next, c, down.Ender
	o.signal.handler = (*tapLine)(&o.tap)
}

// Emit sends v, which must be Wanted.
func (o *Outlet[T]) Emit[_ lazy](v T) {
	if o.next(v) {
		o.demand.sent++
	}
}

// End sends the outcome once the Core has left its gate. Later calls do nothing.
func (o *Outlet[T]) End[_ lazy](outcome error) {
	o.next = nil
	o.end(outcome)
}

func (t *tap) end[_ lazy](outcome error) {
	if !t.ended {
		t.ended, t.exit.outcome = true, outcome
		t.core.calls.end(&t.exit)
	}
}

// Wanted reports whether the downstream will take an element now.
func (t *tap) Wanted[_ lazy]() bool {
	return t.demand.requested.Load() > t.demand.sent && !t.cancelled.Load() && !t.ended
}

// Room returns the demand that has not been met.
func (t *tap) Room[_ lazy]() int64 { return t.demand.room() }

// Cancelled reports whether the downstream has cancelled.
func (t *tap) Cancelled[_ lazy]() bool { return t.cancelled.Load() }

// tapLine is a tap as its downstream sees it. As with relayLine, its methods are not
// promoted to each Outlet[T].
type tapLine tap

// Line returns the Subscription for the downstream.
func (t *tap) Line[_ lazy]() Subscription { return (*tapLine)(t) }

// Request implements Subscription.
func (l *tapLine) Request(n int64) {
	t := (*tap)(l)
	t.demand.add(n)
	if t.hops && t.begun.Swap(true) {
		if t.signal.raise() {
			t.core.postFromAfar(&t.signal.event)
		}
		return
	}
	t.wake()
}

// Cancel implements Subscription. For the outlet of a Machine, it reaches the
// running callbacks and the main upstream without waiting for the gate.
func (l *tapLine) Cancel() {
	t := (*tap)(l)
	if t.cancelled.Swap(true) {
		return
	}
	c := t.core
	if c.result != t {
		t.wake()
		return
	}
	c.scope.stop(nil)
	if c.lane != nil {
		defer c.lane.steal()
	}
	defer t.wake()
	if c.source != nil {
		c.source.Cancel()
	}
}

func (t *tap) wake[_ lazy]() {
	if t.OnSignal == nil && t.core.gate.enter() {
		t.core.drain()
	} else if t.signal.raise() {
		t.core.post(&t.signal.event)
	}
}

func (l *tapLine) handle() {
	l.signal.lower()
	if l.OnSignal != nil {
		l.OnSignal()
	}
}
