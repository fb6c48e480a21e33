package stages

import (
	"sync/atomic"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/loop"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/stream"
)

// Spread returns the Plan that sends the elements of the slice that fn makes of each element of src.
func Spread[T, R any](name string, src *stream.Plan[T], fn func(T) []R) *stream.Plan[R] {
	stage := meta.Stage{Name: name, Upstream: src, Buffer: 1, Keeps: meta.Inline | meta.Streams | meta.Patient}
	return loop.Resuming(src, stream.Wire(stage, func(sc *scope.Scope, down stream.Receiver[R]) stream.Subscription {
		s := &spreader[T, R]{fn: fn, next: down.Next}
		s.state = spreadState{typed: s, scope: sc, down: down.Ender, traits: src.Facts().Traits}
		s.state.up = src.Attach(sc, stream.To(s.receive, &s.state))
		return &s.state
	}))
}

type spreader[T, R any] struct {
	state    spreadState
	fn       func(T) []R
	next     func(R) bool
	elements []R
}

// spreadState is the part of a spreader that does not depend on the types.
//
// Invariants:
//   - The owner makes its request after it has left, so an upstream that blocks holds back no element.
//   - It asks for one element at a time, and the slice belongs to the upstream until that has arrived.
//   - Under unbounded demand no slice has to wait. It then asks for all, and the upstream sends each itself.
type spreadState struct {
	typed interface {
		send()
		discard()
	}
	scope  *scope.Scope
	up     stream.Subscription
	down   scope.Ender
	traits meta.Traits // of the upstream

	demand                    stream.Demand
	signals                   signals
	arrived, cancelled, ended atomic.Bool
	outcome                   error // of the upstream
	panicked                  atomic.Pointer[error]

	sent, size             int
	started, asked, direct bool
}

func (s *spreader[T, R]) receive(v T) (taken bool) {
	st, made, returned := &s.state, false, false
	if st.cancelled.Load() {
		stream.DiscardOf(st.scope, st.traits, v)
		return true
	}
	defer func() {
		if !returned {
			taken = true
			st.fail(fault.Panic(recover()))
			if !made {
				st.scope.DiscardAs(v, millrace.DiscardFailed)
			}
		}
	}()
	s.elements, made = s.fn(v), true
	st.sent, st.size = 0, len(s.elements)
	if st.direct {
		s.send()
	}
	returned = true
	if !st.direct {
		st.arrived.Store(true)
		st.signal()
	}
	return true
}

func (s *spreader[T, R]) send() {
	st, elements, next := &s.state, s.elements, s.next
	for st.sent < len(elements) && st.demand.Room() > 0 && !st.cancelled.Load() {
		st.sent++
		if next(elements[st.sent-1]) {
			st.demand.Sent++
		}
	}
	if st.sent >= len(elements) {
		s.elements = nil
	}
}

func (s *spreader[T, R]) discard() {
	unsent := s.elements[min(s.state.sent, len(s.elements)):]
	s.elements = nil
	s.state.scope.DiscardAll(unsent)
}

func (s *spreadState) Request(n int64) {
	if s.demand.Add(n) != millrace.Unbounded {
		s.signal()
	}
}

func (s *spreadState) Cancel() {
	if !s.cancelled.Swap(true) {
		defer s.signal()
		s.up.Cancel()
	}
}

func (s *spreadState) End(outcome error) {
	s.outcome = outcome
	s.ended.Store(true)
	s.signal()
}

func (s *spreadState) fail(panicked error) {
	if !s.panicked.CompareAndSwap(nil, &panicked) {
		s.scope.Report(panicked)
	}
	s.Cancel()
}

func (s *spreadState) signal() {
	if s.signals.raise() {
		s.run()
	}
}

func (s *spreadState) run() {
	returned := false
	defer func() {
		if !returned && s.down != nil {
			defer s.run()
			s.fail(fault.Panic(recover()))
		}
	}()
	first := !s.started
	s.started = true
	n := s.advance()
	for s.down != nil && !s.signals.leave() {
		n += s.advance()
	}
	returned = true
	if n > 0 || first {
		s.up.Request(n)
	}
}

// advance sends what it can, and returns how many elements to ask for.
func (s *spreadState) advance() int64 {
	ended := s.ended.Load()
	if s.arrived.Load() {
		s.arrived.Store(false)
		s.asked = false
	}
	if s.asked && !ended {
		return 0
	}
	s.typed.send()
	switch room := s.demand.Room(); {
	case ended && (s.sent == s.size || s.outcome != nil || s.cancelled.Load()):
		s.end()
	case ended || s.sent < s.size || room == 0 || s.cancelled.Load():
	case room == millrace.Unbounded && s.traits&meta.Unpaced == 0:
		s.asked, s.direct = true, true
		return room
	default:
		s.asked = true
		return 1
	}
	return 0
}

func (s *spreadState) end() {
	down, outcome := s.down, s.outcome
	if panicked := s.panicked.Load(); panicked != nil {
		outcome = s.scope.Settle(*panicked, outcome)
	} else if outcome == nil && s.cancelled.Load() {
		outcome = scope.ErrCancelled
	}
	s.down = nil
	defer down.End(outcome)
	s.typed.discard()
}
