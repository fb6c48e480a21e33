package loop

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/pool"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/stream"
)

// inletState is the part of an Inlet that does not depend on the element type.
type inletState struct {
	// OnSignal, if set, is called before Step when an element or the end has arrived.
	OnSignal func()
	// DelayError keeps an error for Err, behind the queued elements. Otherwise
	// an error closes the Loop.
	DelayError bool
	// Leads is for a stream that says what becomes of the main one's elements. Starting reports its
	// requests, and a slow consumer never runs on its goroutine, where it would hold back its next element.
	Leads bool

	contents contents
	request
	scope *scope.Scope // its own, if it can be cancelled by itself

	index           int   // its place in loop.inlets, plus one
	outcome         error // written by the upstream before it posts ending
	landing, ending event

	// What an element touches stands together, for there may be more inlets than fit in the cache.
	ready     int   // elements that can be taken
	expected  int64 // requested and not yet taken
	prefetch  int64 // 0 if the operator requests by hand
	arrival   flag
	loop      *Loop
	traits    meta.Traits // of the upstream
	inner     bool        // opened while the Loop was running
	detached  bool        // Request is safe behind the gate
	hops      bool        // signals come from outside the Loop's scheduler
	direct    bool        // the upstream itself entered the gate to end
	ended     bool
	failed    bool // with an error that is about to close the Loop
	requested bool // at least once
}

// An InletState is an Inlet of any element type.
type InletState = *inletState

// State returns the part of an Inlet that does not depend on the element type.
func (p *inletState) State[_ lazy]() InletState { return p }

// contents is the typed side of an inlet.
type contents interface {
	// collect counts what has arrived. atRest means that the upstream is not sending.
	collect(atRest bool)
	discardReady()
}

//go:noinline
func (p *inletState) init[_ lazy](lp *Loop, contents contents) {
	p.loop, p.contents = lp, contents
	p.arrival.handler, p.landing.handler, p.ending.handler = (*inletArrival)(p), (*inletLanding)(p), (*inletEnding)(p)
}

// Ready reports whether there is an element to take.
func (p *inletState) Ready[_ lazy]() bool { return p.ready > 0 }

// Len returns how many elements there are to take.
func (p *inletState) Len[_ lazy]() int { return p.ready }

// Done reports whether the upstream has ended and every element has been taken.
func (p *inletState) Done[_ lazy]() bool { return p.Ended() && p.ready == 0 }

// Ended reports whether the upstream has ended, though elements may be left.
func (p *inletState) Ended[_ lazy]() bool { return p.ended && !p.failed }

// Err returns the error of an upstream that has Ended under DelayError.
func (p *inletState) Err[_ lazy]() error {
	if !p.ended || p.cancelled {
		return nil
	}
	return p.outcome
}

// Request asks the upstream for n more elements.
func (p *inletState) Request[_ lazy](n int64) {
	if p.ended || p.cancelled {
		return
	}
	if p.expected = stream.Plus(p.expected, n); p.loop.task != nil {
		p.loop.task.deep = true
	}
	switch {
	case p.loop.started && !p.due && (p.detached || isUnderWay(p.up)):
		p.up.Request(n)
	default:
		p.owed = stream.Plus(p.owed, n)
		p.loop.calls.request(&p.request, p.isSerial())
	}
}

// Follow keeps up to want elements requested and not yet taken. It suits a stage
// that reads no further ahead than its own demand.
func (p *inletState) Follow[_ lazy](want int64) {
	want = min(want, followLimit)
	if missing := want - p.expected; missing > 0 && p.expected <= want/4 {
		p.Request(missing)
	}
}

// followLimit bounds the queue of an inlet that follows unbounded demand.
const followLimit = 256

// took counts elements that have left, and reports whether to refill: that is once
// three quarters of the prefetch are used.
func (p *inletState) took[_ lazy](n int) (low bool) {
	p.ready -= n
	if p.expected != millrace.Unbounded {
		p.expected -= int64(n)
	}
	if p.ended {
		p.deregister()
		return false
	}
	return p.prefetch > 0 && p.expected <= p.prefetch/4
}

func (p *inletState) refill[_ lazy]() { p.Request(p.prefetch - p.expected) }

// FlushRefill is [Loop.FlushRequests] before work on an element of a stream that Leads. Its
// requests go first, so one that is never silent would otherwise hold p's back for ever.
func (p *inletState) FlushRefill[_ lazy]() {
	if p.due && p.begun {
		p.loop.flushRequests()
	}
}

// Cancel stops the upstream, and discards what it has sent and will still send.
func (p *inletState) Cancel[_ lazy]() {
	if p.cancelled {
		return
	}
	p.cancelled = true
	defer p.deregister()
	defer p.contents.discardReady()
	if p.up == nil {
		if p.ended && p.ready > 0 && p.DelayError {
			p.loop.scope.Report(p.outcome) // it was waiting behind the elements
		}
		p.ended = true
		return
	}
	defer p.contents.collect(false)
	defer p.up.Cancel()
	if p.scope != nil {
		p.scope.Stop(nil)
	}
}

// Upstream returns the upstream. Any goroutine may Cancel it,
// and its acknowledgement then closes the Loop.
func (p *inletState) Upstream[_ lazy]() stream.Subscription { return p.up }

// reopen prepares the inletState for a new upstream.
//
//go:noinline
func (p *inletState) reopen[_ lazy](hops bool) {
	p.hops, p.inner, p.requested = hops, p.loop.started, false
	p.expected, p.owed, p.outcome, p.ended, p.cancelled = 0, 0, nil, false, false
	p.register()
}

func (p *inletState) register[_ lazy]() {
	p.loop.inlets = append(p.loop.inlets, p)
	p.index = len(p.loop.inlets)
}

// deregister drops an inlet that is Done from its Loop, so memory follows what is in flight.
func (p *inletState) deregister[_ lazy]() {
	if p.index == 0 || !p.ended || p.ready > 0 {
		return
	}
	inlets := p.loop.inlets
	last := len(inlets) - 1
	inlets[p.index-1], inlets[last].index = inlets[last], p.index
	inlets[last], p.loop.inlets, p.index = nil, inlets[:last], 0
	if p.inner && p.scope != nil {
		p.scope.Stop(nil)
	}
}

// changed tells the operator of new elements or the end.
func (p *inletState) changed[_ lazy]() {
	if p.cancelled {
		p.contents.discardReady()
	} else if p.OnSignal != nil {
		p.OnSignal()
	}
}

// land runs the Loop for a sender that has entered the gate, at its scheduler if need be.
func (p *inletState) land[_ lazy]() {
	lp := p.loop
	if p.hops || p.cancelled || p.OnSignal != nil { // callbacks may follow, which only drain guards
		lp.gate.backlog = &p.landing
	}
	if p.hops {
		lp.task.dispatch()
	} else {
		drain(lp)
	}
}

// announce tells the Loop that elements are queued. A sender that has met another
// at the gate then stands back for a moment: two fast ones that take turns with
// every element are four times slower than one.
func (p *inletState) announce[_ lazy]() {
	switch {
	case p.hops:
		p.loop.postRemote(&p.arrival.event)
	case p.staysOut():
		p.loop.postAsync(&p.arrival.event)
	case p.loop.gate.post(&p.arrival.event):
		drain(p.loop)
	case p.inner && p.detached: // any other might be sending from behind this very gate
		pool.Spin(2)
	}
}

// staysOut reports whether the upstream must leave the Loop to another goroutine.
func (p *inletState) staysOut[_ lazy]() bool { return p.Leads && !p.hops && p.traits&meta.Inline == 0 }

// signal posts e for an upstream that found the gate taken, or must not enter it.
func (p *inletState) signal[_ lazy](e *event) {
	if p.hops {
		p.loop.postRemote(e)
	} else {
		p.loop.post(e)
	}
}

type (
	inletArrival inletState
	inletLanding inletState
	inletEnding  inletState
)

func (a *inletArrival) handle() {
	p := (*inletState)(a)
	p.arrival.lower()
	p.loop.calls.contended = p.loop.calls.contended || p.up != nil
	p.contents.collect(false)
	p.changed()
}

func (l *inletLanding) handle() {
	p := (*inletState)(l)
	p.loop.calls.contended = p.loop.calls.contended || p.hops
	p.changed()
}

// End implements Ender.
func (e *inletEnding) End(outcome error) {
	p := (*inletState)(e)
	p.outcome = outcome
	if scope.IsFailure(outcome) && p.scope == nil && !p.DelayError {
		defer p.loop.scope.Stop(outcome) // the gate's owner may be busy in a slow consumer
	}
	if lp := p.loop; !p.hops && lp.gate.enter() {
		lp.gate.backlog = &p.ending
		p.direct = true
		drain(lp)
	} else {
		p.signal(&p.ending)
	}
}

func (e *inletEnding) handle() {
	p := (*inletState)(e)
	lp := p.loop
	lp.calls.contended = lp.calls.contended || !p.direct && !p.cancelled
	p.up, p.ended, p.direct = nil, true, false
	p.failed = p.outcome != nil && !p.cancelled && !p.DelayError
	if lp.open--; lp.closed {
		defer lp.releaseIfLast()
	}
	p.contents.collect(true)
	p.changed()
	p.deregister()
	if p.cancelled {
		lp.settle(p.outcome)
	} else if p.failed {
		lp.fail(p.outcome, p.Ready())
	}
}

// isSerial reports whether a request has to wait for those to other inner streams. A refill
// does not if a stage above would drop elements meanwhile.
func (p *inletState) isSerial[_ lazy]() bool {
	q, refill := &p.loop.calls, p.requested
	p.requested = true
	switch {
	case !p.inner:
		return p.Leads
	case !refill:
		q.refills = 0
	case p.loop.scope.Has(scope.Unpaced):
		return false
	default:
		q.refills++
	}
	return true
}

// Sending reports whether a prompt upstream has yet to meet a request. A further one would
// bring no element sooner.
func (p *inletState) Sending[_ lazy]() bool { return p.prompt && p.expected > 0 }

// Prompt reports whether the upstream answers a request without waiting for anything.
func (p *inletState) Prompt[_ lazy]() bool { return p.prompt }
