package operators

import (
	"errors"

	"github.com/millrace-go/millrace/internal/engine"
	"github.com/millrace-go/millrace/internal/queue"
)

// A flattener runs up to a fixed number of inner streams, one for each outer
// element. An inner keeps its slot until its last element has been sent on, so
// the slots bound both the work in flight and the results that wait.
type flattener[T, R any] struct {
	m       *engine.Machine[R]
	outer   *engine.Inlet[T]
	start   func() // takes the next outer element, and starts its inner
	ordered bool
	settings

	active int
	due    queue.FIFO[*slot[T, R]] // if ordered, all the active slots; otherwise those with news
	free   []*slot[T, R]
	errs   []error
}

type slot[T, R any] struct {
	*engine.Inlet[R]
	call  *engine.Call[T, R] // for MapAsync
	isDue bool
}

func flatten[T, R any](stage engine.Stage, src *engine.Plan[T], ordered bool, s settings, setup func(*flattener[T, R]) (start func())) *engine.Plan[R] {
	if stage.Others == nil {
		stage.Upstream = src
	}
	return engine.NewMachine(stage, func(m *engine.Machine[R]) func() {
		f := &flattener[T, R]{m: m, outer: m.Open(src, 0), ordered: ordered, settings: s}
		f.start = setup(f)
		f.outer.DelayError = s.delayErrors
		f.outer.Request(int64(stage.Concurrency))
		if s.delayErrors {
			m.OnClose = func(error) { m.Scope().Report(errors.Join(f.errs...)) }
		}
		return f.step
	})
}

func (f *flattener[T, R]) step() {
	for {
		for f.outer.Ready() && f.m.Live() && !f.m.Starting() {
			f.start()
		}
		if !f.forward() {
			break
		}
		if f.m.Interrupted() {
			return
		}
	}
	if f.active == 0 && f.outer.Done() && f.m.Live() {
		errs := append(f.errs, f.outer.Err())
		f.errs = nil
		f.m.Close(errors.Join(errs...))
	}
}

// forward sends on what the first due inner has, and reports whether that got anywhere.
func (f *flattener[T, R]) forward() bool {
	if f.due.Len() == 0 {
		return false
	}
	s := f.due.At(0)
	if s.Ready() {
		f.m.Hurry()
		s.Forward(&f.m.Outlet)
	}
	if s.Done() {
		f.due.Pop().isDue = false
		f.release(s)
		return true
	}
	if f.ordered || s.Ready() {
		return false
	}
	f.due.Pop().isDue = false
	return true
}

func (f *flattener[T, R]) acquire() *slot[T, R] {
	f.active++
	if last := len(f.free) - 1; last >= 0 {
		s := f.free[last]
		f.free = f.free[:last]
		return f.inOrder(s)
	}
	s := &slot[T, R]{Inlet: engine.NewInlet[R](&f.m.Core)}
	if s.DelayError = f.delayErrors; !f.ordered {
		s.OnSignal = func() { f.notice(s) }
	}
	return f.inOrder(s)
}

func (f *flattener[T, R]) inOrder(s *slot[T, R]) *slot[T, R] {
	if f.ordered {
		f.due.Push(s)
	}
	return s
}

// notice queues an inner that has news. One that ended with nothing to send
// needs no demand, so it does not wait behind those that do.
func (f *flattener[T, R]) notice(s *slot[T, R]) {
	switch {
	case f.ordered || s.isDue:
	case s.Done():
		f.release(s)
	case s.Ready():
		s.isDue = true
		f.due.Push(s)
	}
}

func (f *flattener[T, R]) release(s *slot[T, R]) {
	if err := s.Err(); err != nil {
		f.errs = append(f.errs, err)
	}
	f.active--
	f.free = append(f.free, s)
	f.outer.Request(1)
}
