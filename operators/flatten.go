package operators

import (
	"github.com/millrace-go/millrace/internal/loop"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/queue"
	"github.com/millrace-go/millrace/internal/router"
	"github.com/millrace-go/millrace/internal/rule"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/stream"
)

// lazy marks a method that is generic only to keep users' builds fast; see package flux.
type lazy interface{ struct{} }

// A flattener runs up to a fixed number of inner streams, one for each outer element.
// An inner keeps its slot until its last element has been sent on, so the slots bound
// both the work in flight and the results that wait.
//
// It sees no element. FlatMap and MapAsync each give it a function that starts an inner,
// and slots that can send what they hold.
type flattener struct {
	*flattening
	loop     *loop.Loop
	out      loop.OutletState
	outer    loop.InletState
	consumer *stream.Consumer
	start    func() // takes the next outer element, and starts its inner

	active int
	freed  int64             // slots that the outer has not been told of
	due    queue.FIFO[*slot] // if ordered, all the active slots; otherwise those with news
	idle   *slot             // a stack
	errs   delayedErrors
}

// flattening is how one operator uses a flattener.
type flattening struct {
	rule.Settings
	limit    int
	ordered  bool
	usesUp   bool // an element is gone once its inner has been made, and cannot be discarded
	ofGroups bool // its elements may be groups, whose source must know when the work on one is done
}

// A slot runs a Flux through its inlet, or a Mono through its call.
type slot struct {
	typed     interface{ send() }
	call      loop.CallState
	inlet     loop.InletState // nil while it runs a Mono
	nextIdle  *slot
	onRelease func() // with ofGroups
	streak    int32  // how often it was served first, and had elements left
	isDue     bool
}

func (s *slot) ready() bool {
	if s.inlet == nil {
		return s.call.Ready()
	}
	return s.inlet.Ready()
}

func (s *slot) done() bool {
	if s.inlet == nil {
		return s.call.Done()
	}
	return s.inlet.Done()
}

func (s *slot) err() error {
	if s.inlet == nil {
		return s.call.Err()
	}
	return s.inlet.Err()
}

// stage describes the operator, whose outer elements come from src.
func (how *flattening) stage(name string, src meta.Node, buffer int, keeps meta.Traits) meta.Stage {
	how.ofGroups = src.Facts().Is(meta.Streams)
	how.usesUp = how.usesUp && !how.ofGroups // a group accounts for its own elements
	return meta.Stage{Name: name, Upstream: src, Concurrency: how.limit, Buffer: buffer, Keeps: keeps | meta.Tied}
}

// open is the setup of a Machine, and returns its Step.
func (f *flattener) open(how *flattening, lp *loop.Loop, out loop.OutletState, outer loop.InletState, start func()) (step func()) {
	f.flattening, f.loop, f.out, f.outer, f.start = how, lp, out, outer, start
	f.freed, outer.DelayError, lp.OnClose = int64(how.limit), how.DelayErrors, f.close
	f.refill()
	return f.step
}

func (f *flattener) step() {
	if f.loop.InRound() {
		for f.forward() {
		}
	}
	for f.fill(); f.forward(); f.fill() {
		if f.loop.Interrupted() {
			f.refill()
			return
		}
	}
	if f.active == 0 && f.outer.Done() && f.loop.Live() {
		f.loop.Close(f.errs.take(f.outer.Err()))
	}
}

// fill starts an inner for each outer element that has a slot.
func (f *flattener) fill() {
	for f.active < f.limit && f.outer.Ready() && f.loop.Live() && !f.loop.Starting() {
		f.start()
	}
	f.refill()
}

func (f *flattener) refill() {
	if f.freed > 0 && !f.outer.Sending() {
		f.outer.Request(f.freed)
		f.freed = 0
	}
}

// forward sends on what the first due inner has, and reports whether that got anywhere.
func (f *flattener) forward() bool {
	if f.due.Len() == 0 {
		return false
	}
	s := f.due.At(0)
	served := s.ready() && f.out.Wanted()
	if served {
		f.loop.FlushRequests()
		s.typed.send()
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
func (f *flattener) rotate(s *slot) {
	s.streak++
	if s.streak >= innerPrefetch {
		s.streak = 0
		f.due.Push(f.due.Pop())
	}
}

// close accounts for the inners of a stream that was cut short, and for the errors that it has not sent.
func (f *flattener) close(outcome error) {
	sc := f.loop.Scope()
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

// add makes a new slot idle. Call it only if there is none.
func (f *flattener) add(s *slot, typed interface{ send() }, call loop.CallState) {
	s.typed, s.call, f.idle = typed, call, s
	call.DelayError, call.OnSignal = f.DelayErrors, f.noticer(s)
}

// acquire takes an idle slot, and returns sc for the work in it.
func (f *flattener) acquire(sc *scope.Scope) (*slot, *scope.Scope) {
	s := f.idle
	f.idle, s.inlet = s.nextIdle, nil
	f.active++
	if f.ordered {
		f.due.Push(s)
	}
	if f.ofGroups {
		sc, s.onRelease = router.OpenSlot(sc, f.consumer)
	}
	return s, sc
}

// acquireFor is acquire for an inner stream with the given facts.
func (f *flattener) acquireFor(inner meta.Facts) (*slot, *scope.Scope) {
	s, sc := f.acquire(f.consumer.InnerScope(f.loop.InnerScope(), inner))
	if f.usesUp {
		sc = sc.WithRefund()
	}
	return s, sc
}

// seat puts a Flux in s, and returns sc for it.
func (f *flattener) seat(s *slot, inlet loop.InletState, sc *scope.Scope, inner meta.Facts) *scope.Scope {
	s.inlet, inlet.DelayError, inlet.OnSignal = inlet, f.DelayErrors, s.call.OnSignal
	if f.ordered && inner.Is(meta.Volatile) {
		return inlet.Seated(sc, inner, func() bool { return f.due.Len() > 0 && f.due.At(0) == s })
	}
	return sc
}

func (f *flattener) noticer(s *slot) func() {
	if f.ordered {
		return nil
	}
	return func() { f.notice(s) }
}

// notice queues an inner that has news. One that ended with nothing to send
// needs no demand, so it does not wait behind those that do.
func (f *flattener) notice(s *slot) {
	switch {
	case s.isDue:
	case s.ready():
		s.isDue = true
		f.due.Push(s)
	case s.done():
		f.release(s)
	}
}

func (f *flattener) release(s *slot) {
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
