package engine

import "sync/atomic"

// A Seat tells the source of a stream where that stream stands in a stage that
// reads several in order or in step. Without it, waiting for a turn that cannot come
// would look like backpressure. Any goroutine may use it.
type Seat struct {
	first, parked atomic.Bool
	stage         *Core
	below         *Seat

	// A lane's standing changes with every element, so it is worked out only on Ask.
	lane     *port
	question flag
	level    int64 // the lane's expected at the last answer
}

// Stage returns the stage that the Seat is in.
func (s *Seat) Stage() *Core { return s.stage }

// Below returns the Seat of that stage's own stream, or nil.
func (s *Seat) Below() *Seat { return s.below }

// IsFirst reports whether it is the stream's turn.
func (s *Seat) IsFirst() bool { return s != nil && s.first.Load() }

// IsParked reports whether the stream will get no more demand before its turn.
func (s *Seat) IsParked() bool { return s != nil && s.parked.Load() && !s.first.Load() }

// Seat returns that of the nearest such stage below, or nil.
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
//
//go:noinline
func (p *port) TakeSeat[_ lazy]() {
	p.seated = p.core.inner.withHooks(func(h *hooks) { h.seat = &Seat{stage: p.core, below: h.seat} })
}

// OpenInStep is Open for a stage that needs an element of every upstream to go on.
func (c *Core) OpenInStep[T any](plan *Plan[T], prefetch int) *Inlet[T] {
	if plan.Is(Inline) { // it has no source that could be kept waiting
		return c.Open(plan, prefetch)
	}
	in := NewInlet[T](c)
	return c.openIn(in, func(parent *Scope) *Scope {
		lane := new(laneScope)
		scope := lane.hooked.extend(parent, true)
		lane.seat = Seat{stage: c, below: parent.Seat(), lane: &in.port}
		scope.hooks.seat, lane.seat.question.handler = &lane.seat, &lane.seat
		return scope
	}, plan, prefetch)
}

// A laneScope makes a Seat cost no allocation of its own.
type laneScope struct {
	hooked hookedScope
	seat   Seat
}

// Ask brings s and the Seats below it up to date. Until their stage has answered,
// lanes are neither first nor parked.
func (s *Seat) Ask() {
	for ; s != nil; s = s.below {
		if s.lane != nil && s.question.raise() {
			s.first.Store(false)
			s.parked.Store(false)
			s.stage.postFromAfar(&s.question.event)
		}
	}
}

// handle answers Ask. A lane that has been read since the last answer is only slow.
func (s *Seat) handle() {
	s.question.lower()
	p := s.lane
	moved := s.level != 0 && s.level != p.expected
	s.level = p.expected
	s.first.Store(p.ready == 0 && !p.ended)
	s.parked.Store(p.ready > 0 && int64(p.ready) == p.expected && !moved)
}
