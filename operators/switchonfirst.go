package operators

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/loop"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/stream"
)

// SwitchOnFirst runs the stream that fn makes from the first signal of src and
// from the whole of src, that signal included.
func SwitchOnFirst[T, R any](src millrace.Publisher[T], fn func(first Signal[T], all millrace.Publisher[T]) millrace.Publisher[R]) millrace.Publisher[R] {
	if fn == nil {
		return missing[R]("SwitchOnFirst", "fn")
	}
	plan := stream.PlanOf(src)
	return loop.NewMachine(meta.Stage{Name: "SwitchOnFirst", Upstream: plan, Buffer: 2 * passOnLimit}, func(m *loop.Machine[R]) func() {
		s := &firstSwitch[T, R]{m: m, fn: fn, in: m.Open(plan, 0)}
		s.in.DelayError = true
		s.in.OnSignal = func() { s.failure = s.in.Err() }
		m.OnClose = s.close
		return s.step
	})
}

type firstSwitch[T, R any] struct {
	m       *loop.Machine[R]
	fn      func(Signal[T], millrace.Publisher[T]) millrace.Publisher[R]
	in      *loop.Inlet[T]
	all     loopback[T]
	result  *loop.Inlet[R]
	failure error // of the source
	told    bool  // the user's stream has been given the end of the source
}

func (s *firstSwitch[T, R]) step() {
	if s.result == nil && !s.choose() {
		return
	}
	if passOn(s.result, &s.m.Outlet); s.result.Done() && s.m.Live() {
		s.m.Close(nil)
	}
	switch out := s.all.out; {
	case out == nil || !s.m.Live():
	case out.Cancelled():
		s.in.Cancel()
	default:
		if passOn(s.in, out); s.in.Done() && !out.Cancelled() {
			s.told = true
			out.End(s.in.Err())
		}
	}
}

// choose calls fn if the first signal has come, and reports whether it has.
func (s *firstSwitch[T, R]) choose() bool {
	var first Signal[T]
	switch s.in.Follow(min(s.m.Room(), 1)); {
	case s.m.Scope().Err() != nil:
		s.m.Close(s.m.Scope().Interruption())
		return false
	case s.in.Ready():
		first = signalOfElement(s.in.Peek())
	case s.in.Done():
		first, s.told = signalOfEnd[T](s.in.Err()), true
	default:
		return false
	}
	s.result = s.m.Open(s.fn(first, s.all.stream("SwitchOnFirst", &s.m.Loop)), 0)
	return true
}

func (s *firstSwitch[T, R]) close(error) {
	if s.all.close(); !s.told {
		s.m.Scope().Report(s.failure)
	}
}
