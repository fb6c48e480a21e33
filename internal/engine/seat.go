package engine

import "sync/atomic"

// A Seat tells the source of an inner stream where that stream stands in a stage
// that sends its inners in order. Without it, waiting for a turn that cannot come
// would look like backpressure. Any goroutine may read it.
type Seat struct{ first, parked atomic.Bool }

// IsFirst reports whether it is the stream's turn.
func (s *Seat) IsFirst() bool { return s != nil && s.first.Load() }

// IsParked reports whether the stream will get no more demand before its turn.
func (s *Seat) IsParked() bool { return s != nil && s.parked.Load() && !s.first.Load() }

// Seat returns that of the nearest ordered stage below, or nil.
func (s *Scope) Seat() *Seat { return s.hooks.seat }

// Stand records whether it is the turn of an inner of an ordered stage. Call it
// when that changes, and when elements arrive.
func (p *port) Stand[_ lazy](first bool) {
	if p.seated == nil {
		return
	}
	seat := p.seated.hooks.seat
	if first != seat.first.Load() {
		seat.first.Store(first)
	}
	if parked := !first && p.ready > 0 && int64(p.ready) == p.expected; parked != seat.parked.Load() {
		seat.parked.Store(parked)
	}
}

// TakeSeat gives the streams that the Inlet is reopened on a Seat.
func (p *port) TakeSeat[_ lazy]() {
	p.seated = p.core.inner.withHooks(func(h *hooks) { h.seat = new(Seat) })
}
