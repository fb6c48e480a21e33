package operators

import (
	"context"

	"github.com/millrace-go/millrace/internal/engine"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/queue"
)

// lazy marks a method that is generic only to keep users' builds fast; see package flux.
type lazy interface{ struct{} }

// A flattener runs up to a fixed number of inner streams or calls, one for each
// outer element. An inner keeps its slot until its last element has been sent on,
// so the slots bound both the work in flight and the results that wait.
type flattener[T, R any] struct {
	m       *engine.Machine[R]
	outer   *engine.Inlet[T]
	start   func() // takes the next outer element or more, and starts their inners
	ordered bool
	settings

	limit  int // of active; the outer may hold more, within its Leeway
	active int
	freed  int64                   // slots that the outer has not been told of
	due    queue.FIFO[*slot[T, R]] // if ordered, all the active slots; otherwise those with news
	idle   []*slot[T, R]
	errs   []error
}

// A slot runs an inner stream through its inlet, or a call through its job.
type slot[T, R any] struct {
	inlet        *engine.Inlet[R]
	job          *engine.Job[T, R]
	isJob, isDue bool
	turns        int // how often it was served first, and had elements left
}

func (s *slot[T, R]) ready[_ lazy]() bool {
	if s.isJob {
		return s.job.Ready()
	}
	return s.inlet.Ready()
}

func (s *slot[T, R]) done[_ lazy]() bool {
	if s.isJob {
		return s.job.Done()
	}
	return s.inlet.Done()
}

func (s *slot[T, R]) err[_ lazy]() error {
	if s.isJob {
		return s.job.Err()
	}
	return s.inlet.Err()
}

func flatten[T, R any](stage engine.Stage, src *engine.Plan[T], ordered bool, s settings, setup func(*flattener[T, R]) (start func())) *engine.Plan[R] {
	if stage.Others == nil {
		stage.Upstream = src
	}
	return engine.NewMachine(stage, func(m *engine.Machine[R]) func() {
		f := &flattener[T, R]{m: m, outer: m.OpenOuter(src, 0), ordered: ordered, settings: s}
		f.start, f.limit = setup(f), stage.Concurrency
		f.outer.DelayError = s.delayErrors
		f.outer.Request(engine.Plus(int64(f.limit), f.outer.Leeway()))
		if s.delayErrors {
			m.OnClose = func(error) { f.reportDelayed() }
		}
		return f.step
	})
}

func (f *flattener[T, R]) step[_ lazy]() {
	if f.m.InRound() {
		for f.forward() {
		}
	}
	for f.fill(); f.forward(); f.fill() {
		if f.m.Interrupted() {
			f.refill()
			return
		}
	}
	if f.active == 0 && f.outer.Done() && f.m.Live() {
		err := fault.Several(append(f.errs, f.outer.Err())...)
		f.errs = nil
		f.m.Close(err)
	}
}

// fill starts an inner for each outer element that has a slot.
func (f *flattener[T, R]) fill[_ lazy]() {
	for f.refill(); f.hasRoomForNext() && f.m.Live() && !f.m.Starting(); {
		if f.start(); !f.outer.Ready() {
			f.refill()
		}
	}
	f.refill()
}

func (f *flattener[T, R]) hasRoomForNext[_ lazy]() bool {
	return f.active < f.limit && f.outer.Ready()
}

func (f *flattener[T, R]) refill[_ lazy]() {
	if f.freed > 0 {
		f.outer.Request(f.freed)
		f.freed = 0
	}
}

// forward sends on what the first due inner has, and reports whether that got anywhere.
func (f *flattener[T, R]) forward[_ lazy]() bool {
	if f.due.Len() == 0 {
		return false
	}
	s := f.due.At(0)
	if !s.isJob {
		s.inlet.Stand(true)
	}
	served := s.ready() && f.m.Wanted()
	if served {
		if f.m.Hurry(); s.isJob {
			f.m.Emit(s.job.Take())
		} else {
			s.inlet.Forward(&f.m.Outlet)
		}
	}
	done := s.done()
	if !done && (f.ordered || s.ready()) {
		if served && !f.ordered {
			f.rotate(s)
		}
		return false
	}
	if f.due.Pop().isDue = false; done {
		f.release(s)
	}
	return true
}

// rotate keeps an inner that refills faster than the consumer reads from starving the rest.
func (f *flattener[T, R]) rotate[_ lazy](s *slot[T, R]) {
	if s.turns++; s.turns >= innerPrefetch {
		s.turns = 0
		f.due.Push(f.due.Pop())
	}
}

// reportDelayed hands the hook the errors that a stream which was cut short has not sent.
func (f *flattener[T, R]) reportDelayed[_ lazy]() {
	if f.active > 0 {
		f.errs = append(f.errs, f.outer.Err())
	}
	for f.due.Len() > 0 {
		f.errs = append(f.errs, f.due.Pop().err())
	}
	for _, err := range f.errs {
		f.m.Scope().Report(err)
	}
}

func (f *flattener[T, R]) acquire[_ lazy]() (s *slot[T, R]) {
	f.active++
	if last := len(f.idle) - 1; last >= 0 {
		s, f.idle = f.idle[last], f.idle[:last]
	} else {
		s = new(slot[T, R])
	}
	if f.ordered {
		f.due.Push(s)
	}
	return s
}

func (f *flattener[T, R]) inletOf[_ lazy](s *slot[T, R]) *engine.Inlet[R] {
	if s.isJob = false; s.inlet == nil {
		s.inlet = engine.NewInlet[R](&f.m.Core)
		s.inlet.DelayError, s.inlet.OnSignal = f.delayErrors, f.noticer(s)
		if f.ordered {
			s.inlet.TakeSeat()
			s.inlet.OnSignal = func() { s.inlet.Stand(f.due.Len() > 0 && f.due.At(0) == s) }
		} else {
			s.inlet.Through = &f.m.Outlet
		}
	}
	return s.inlet
}

func (f *flattener[T, R]) jobOf[_ lazy](s *slot[T, R], fn func(context.Context, T) (R, error)) *engine.Job[T, R] {
	if s.isJob = true; s.job == nil {
		s.job = engine.NewJob(&f.m.Core, fn)
		s.job.DelayError, s.job.OnSignal = f.delayErrors, f.noticer(s)
	}
	return s.job
}

//go:noinline
func (f *flattener[T, R]) noticer[_ lazy](s *slot[T, R]) func() {
	if f.ordered {
		return nil
	}
	return func() { f.notice(s) }
}

// notice queues an inner that has news. One that ended with nothing to send
// needs no demand, so it does not wait behind those that do.
func (f *flattener[T, R]) notice[_ lazy](s *slot[T, R]) {
	switch {
	case f.ordered || s.isDue:
	case s.ready():
		s.isDue = true
		f.due.Push(s)
	case s.done():
		f.release(s)
	}
}

func (f *flattener[T, R]) release[_ lazy](s *slot[T, R]) {
	if f.delayErrors && s.err() != nil {
		f.errs = append(f.errs, s.err())
	}
	if !s.isJob {
		s.inlet.Stand(false)
	}
	f.active--
	f.freed++
	f.idle = append(f.idle, s)
}
