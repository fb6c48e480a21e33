package loop

import (
	"slices"

	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/stream"
)

// A Seat is the note of a stream that a stage reads in order or in step with others. It
// lets the source of groups tell waiting for one that cannot come from backpressure.
type Seat struct {
	loop    *Loop
	inlet   *inletState
	direct  bool        // no queue or timer stands between the group and the inlet
	isFirst func() bool // nil in a stage that needs an element of every stream
}

// Seated returns sc with a Seat for the stream that the Inlet is about to open, if that may have groups.
func (p *inletState) Seated[_ lazy](sc *scope.Scope, facts meta.Facts, isFirst func() bool) *scope.Scope {
	if !facts.Is(meta.Volatile) {
		return sc
	}
	return sc.WithNote(scope.Plain, &Seat{p.loop, p, facts.Is(meta.Direct), isFirst})
}

// OpenInStep is Open for a stage that needs an element of every upstream to go on.
func (lp *Loop) OpenInStep[T any](plan *stream.Plan[T], prefetch int) *Inlet[T] {
	in := NewInlet[T](lp)
	lp.openIn(in, func(parent *scope.Scope) *scope.Scope {
		return in.Seated(parent, plan.Facts(), nil).Child(scope.Stoppable)
	}, plan, prefetch)
	if in.detached && lp.main != nil && lp.main.Facts().Is(meta.Blocking|meta.Inline) {
		lp.calls.overtake(lp.source) // which would hold it up
	}
	return in
}

// WhenStuck calls stuck, behind the gate of their stage, once that stage can only wait for one
// of starved while all of parked are full. It does nothing if that can never be certain.
// A later call replaces an earlier one.
func WhenStuck(starved, parked []*Seat, stuck func()) {
	if len(parked) == 0 || parked[0] == nil {
		return
	}
	lp := parked[0].loop
	uncertain := func(s *Seat) bool { return s == nil || !s.direct || s.loop != lp }
	starved = slices.DeleteFunc(starved, uncertain)
	if len(starved) == 0 || slices.ContainsFunc(parked, uncertain) {
		return
	}
	lp.Post(func() {
		lp.watch = func() bool {
			certain := slices.ContainsFunc(starved, (*Seat).isAwaited) && !slices.ContainsFunc(parked, (*Seat).hasRoom)
			if certain {
				stuck()
			}
			return certain
		}
	})
}

func (s *Seat) isAwaited() bool {
	return s.inlet.ready == 0 && !s.inlet.ended && (s.isFirst == nil || s.isFirst())
}

func (s *Seat) hasRoom() bool { return s.inlet.ready == 0 || int64(s.inlet.ready) < s.inlet.expected }
