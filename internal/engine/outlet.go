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

func (o *Outlet[T]) init(c *Core, down Sink[T]) {
	o.next, o.core, o.exit.down = down.Next, c, down.Ender
	o.signal.handler = &o.tap
}

// Emit sends v, which must be Wanted.
func (o *Outlet[T]) Emit(v T) {
	if o.next(v) {
		o.demand.sent++
	}
}

// End sends the outcome once the Core has left its gate. Later calls do nothing.
func (o *Outlet[T]) End(outcome error) {
	if !o.ended {
		o.ended, o.next, o.exit.outcome = true, nil, outcome
		o.core.calls.end(&o.exit)
	}
}

// Wanted reports whether the downstream will take an element now.
func (t *tap) Wanted() bool {
	return t.demand.requested.Load() > t.demand.sent && !t.cancelled.Load() && !t.ended
}

// Room returns the demand that has not been met.
func (t *tap) Room() int64 { return t.demand.room() }

// Cancelled reports whether the downstream has cancelled.
func (t *tap) Cancelled() bool { return t.cancelled.Load() }

// Request implements Subscription.
func (t *tap) Request(n int64) {
	t.demand.add(n)
	if t.hops && t.begun.Swap(true) {
		if t.signal.raise() {
			t.core.postFromAfar(&t.signal.event)
		}
		return
	}
	t.wake()
}

// Cancel implements Subscription.
func (t *tap) Cancel() {
	if !t.cancelled.Swap(true) {
		t.wake()
	}
}

func (t *tap) wake() {
	if t.OnSignal == nil && t.core.gate.enter() {
		t.core.drain()
	} else if t.signal.raise() {
		t.core.post(&t.signal.event)
	}
}

func (t *tap) handle() {
	t.signal.lower()
	if t.OnSignal != nil {
		t.OnSignal()
	}
}
