package operators

import (
	"github.com/millrace-go/millrace/internal/loop"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/observe"
	"github.com/millrace-go/millrace/internal/queue"
	"github.com/millrace-go/millrace/internal/router"
	"github.com/millrace-go/millrace/internal/rule"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/single"
	"github.com/millrace-go/millrace/internal/stages"
	"github.com/millrace-go/millrace/internal/stream"
)

// lazy marks a method that is generic only to keep users' builds fast; see package flux.
type lazy interface{ struct{} }

// A flattener runs up to a fixed number of inner streams, one for each outer element.
// An inner keeps its slot until its last element has been sent on, so the slots bound
// both the work in flight and the results that wait.
type flattener[T, R any] struct {
	m        *loop.Machine[R]
	outer    *loop.Inlet[T]
	consumer *stream.Consumer
	start    func() // takes the next outer element, and starts its inner
	flattening

	limit  int
	active int
	freed  int64                   // slots that the outer has not been told of
	due    queue.FIFO[*slot[T, R]] // if ordered, all the active slots; otherwise those with news
	idle   *slot[T, R]             // a stack
	errs   delayedErrors
}

// flattening is how one operator uses a flattener.
type flattening struct {
	rule.Settings
	ordered  bool
	usesUp   bool // an element is gone once its inner has been made, and cannot be discarded
	ofGroups bool // its elements may be groups, whose source must know when the work on one is done
}

// A slot runs a Flux through its inlet, or a Mono through its call.
type slot[T, R any] struct {
	inlet         *loop.Inlet[R]
	call          loop.Call[R]
	nextIdle      *slot[T, R]
	caller        *single.Caller[T, R] // for MapAsync
	watch         *observe.Slot
	onRelease     func() // with ofGroups
	isCall, isDue bool
	streak        int // how often it was served first, and had elements left
}

func (s *slot[T, R]) ready[_ lazy]() bool {
	if s.isCall {
		return s.call.Ready()
	}
	return s.inlet.Ready()
}

func (s *slot[T, R]) done[_ lazy]() bool {
	if s.isCall {
		return s.call.Done()
	}
	return s.inlet.Done()
}

func (s *slot[T, R]) err[_ lazy]() error {
	if s.isCall {
		return s.call.Err()
	}
	return s.inlet.Err()
}

func flatten[T, R any](stage meta.Stage, src *stream.Plan[T], how flattening, setup func(*flattener[T, R]) (start func())) *stream.Plan[R] {
	if stage.Others == nil {
		stage.Upstream, stage.Keeps = src, stage.Keeps|meta.Tied
	}
	how.ofGroups = src.Is(meta.Streams)
	how.usesUp = how.usesUp && !how.ofGroups // a group accounts for its own elements
	limit := stage.Concurrency
	return loop.NewMachine(stage, func(m *loop.Machine[R]) func() {
		f := &flattener[T, R]{m: m, flattening: how, limit: limit, freed: int64(limit)}
		f.outer, f.consumer = m.OpenOuter(src, f.limit)
		f.outer.DelayError = how.DelayErrors
		f.start, m.OnClose = setup(f), func(outcome error) { f.close(outcome) }
		f.refill()
		return func() { f.step() }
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
		f.m.Close(f.errs.take(f.outer.Err()))
	}
}

// fill starts an inner for each outer element that has a slot.
func (f *flattener[T, R]) fill[_ lazy]() {
	for f.active < f.limit && f.outer.Ready() && f.m.Live() && !f.m.Starting() {
		f.start()
	}
	f.refill()
}

func (f *flattener[T, R]) refill[_ lazy]() {
	if f.freed > 0 && !f.outer.Sending() {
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
	served := s.ready() && f.m.Wanted()
	if served {
		f.m.FlushRequests()
		if s.isCall {
			f.m.Emit(s.call.Take())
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
	f.due.Pop().isDue = false
	if done {
		f.release(s)
	}
	return true
}

// rotate keeps an inner that refills faster than the consumer reads from starving the rest.
func (f *flattener[T, R]) rotate[_ lazy](s *slot[T, R]) {
	s.streak++
	if s.streak >= innerPrefetch {
		s.streak = 0
		f.due.Push(f.due.Pop())
	}
}

// close accounts for the inners of a stream that was cut short, and for the errors that it has not sent.
func (f *flattener[T, R]) close[_ lazy](outcome error) {
	sc := f.m.Scope()
	if others := f.active; f.usesUp && others > 0 {
		if scope.IsFailure(outcome) {
			others--
		}
		sc.Lose(others)
	}
	if !f.DelayErrors {
		return
	}
	if f.active > 0 {
		f.errs.add(f.outer.Err())
	}
	for f.due.Len() > 0 {
		f.errs.add(f.due.Pop().err())
	}
	f.errs.report(sc)
}

func (f *flattener[T, R]) acquire[_ lazy]() (s *slot[T, R]) {
	f.active++
	if s = f.idle; s != nil {
		f.idle = s.nextIdle
	} else {
		s = new(slot[T, R])
	}
	if f.ordered {
		f.due.Push(s)
	}
	return s
}

// acquireCall returns a slot for a Mono.
func (f *flattener[T, R]) acquireCall[_ lazy]() *slot[T, R] {
	s := f.acquire()
	s.isCall = true
	if s.call.Attach(&f.m.Loop) {
		s.call.DelayError, s.call.OnSignal = f.DelayErrors, f.noticer(s)
	}
	return s
}

// slotScope returns sc for the work in s.
func (f *flattener[T, R]) slotScope[_ lazy](s *slot[T, R], sc *scope.Scope) *scope.Scope {
	if f.ofGroups {
		sc, s.onRelease = router.OpenSlot(sc, f.consumer)
	}
	return sc
}

func (f *flattener[T, R]) innerScope[_ lazy](s *slot[T, R], inner meta.Facts) *scope.Scope {
	sc := f.slotScope(s, f.consumer.InnerScope(f.m.InnerScope(), inner))
	if f.usesUp {
		return sc.WithRefund()
	}
	return sc
}

// runMono starts the inner Mono of element in a slot.
func (f *flattener[T, R]) runMono[_ lazy](element T, node *single.Node[R]) {
	s := f.acquireCall()
	sc := f.innerScope(s, node.Facts())
	if sc.Observed() {
		if s.watch == nil {
			s.watch = new(observe.Slot)
		}
		sc = s.watch.Scope(sc, element)
	}
	s.call.Run(node.Start(sc, &s.call))
	if s.call.Ready() {
		f.forward() // before the next callback, as with any other inner
	}
}

// runFlux starts any other inner stream in a slot.
func (f *flattener[T, R]) runFlux[_ lazy](plan *stream.Plan[R]) {
	s := f.acquire()
	sc := f.innerScope(s, plan.Facts())
	s.isCall = false
	if s.inlet == nil {
		s.inlet = loop.NewInlet[R](&f.m.Loop)
		s.inlet.DelayError, s.inlet.OnSignal = f.DelayErrors, f.noticer(s)
		if !f.ordered {
			s.inlet.Through = &f.m.Outlet
		}
	}
	if f.ordered && plan.Is(meta.Volatile) {
		sc = s.inlet.Seated(sc, plan.Facts(), func() bool { return f.due.Len() > 0 && f.due.At(0) == s })
	}
	s.inlet.Reopen(sc, stages.DiscardUnsent(sc, plan), f.Prefetch)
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
	case s.isDue:
	case s.ready():
		s.isDue = true
		f.due.Push(s)
	case s.done():
		f.release(s)
	}
}

func (f *flattener[T, R]) release[_ lazy](s *slot[T, R]) {
	if f.DelayErrors {
		f.errs.add(s.err())
	}
	if f.ofGroups {
		s.onRelease()
	}
	f.active--
	f.freed++
	s.nextIdle, f.idle = f.idle, s
}
