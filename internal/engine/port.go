package engine

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/pool"
)

// port is the part of an Inlet that does not depend on the element type.
type port struct {
	// OnSignal, if set, is called before Step when an element or the end has arrived.
	OnSignal func()
	// DelayError keeps an error for Err, behind the queued elements. Otherwise
	// an error closes the Core.
	DelayError bool

	contents contents
	up       Subscription // nil once it has ended, and for a list
	scope    *Scope       // its own, if it can be cancelled by itself
	seated   *Scope       // for Reopen, if it has a Seat

	owed            int64 // requested and not yet passed on
	index           int   // its place in core.ports, plus one
	outcome         error // written by the upstream before it posts ending
	landing, ending event

	// What an element touches stands together, for there may be more ports than fit in the cache.
	ready     int   // elements that can be taken
	expected  int64 // requested and not yet taken
	prefetch  int64 // 0 if the operator requests by hand
	arrival   flag
	core      *Core
	inner     bool // opened while the Core was running
	detached  bool // Request is safe behind the gate
	hops      bool // signals come from outside the Core's home
	due       bool // it is in core.calls
	direct    bool // the upstream itself entered the gate to end
	ended     bool
	failed    bool // with an error that is about to close the Core
	cancelled bool
}

// An InletState is an Inlet of any element type.
type InletState = *port

// State returns the part of an Inlet that does not depend on the element type.
func (p *port) State[_ lazy]() InletState { return p }

// contents is the typed side of a port.
type contents interface {
	// collect counts what has arrived. atRest means that the upstream is not sending.
	collect(atRest bool)
	discardReady()
	// grant is Request for a list. It reports whether there is one.
	grant(n int64) bool
}

//go:noinline
func (p *port) init[_ lazy](c *Core, contents contents) {
	p.core, p.contents = c, contents
	p.arrival.handler, p.landing.handler, p.ending.handler = (*portArrival)(p), (*portLanding)(p), (*portEnding)(p)
}

// Ready reports whether there is an element to take.
func (p *port) Ready[_ lazy]() bool { return p.ready > 0 }

// Len returns how many elements there are to take.
func (p *port) Len[_ lazy]() int { return p.ready }

// Done reports whether the upstream has ended and every element has been taken.
func (p *port) Done[_ lazy]() bool { return p.Ended() && p.ready == 0 }

// Ended reports whether the upstream has ended, though elements may be left.
func (p *port) Ended[_ lazy]() bool { return p.ended && !p.failed }

// Err returns the error of an upstream that has Ended under DelayError.
func (p *port) Err[_ lazy]() error {
	if !p.ended || p.cancelled {
		return nil
	}
	return p.outcome
}

// Request asks the upstream for n more elements.
func (p *port) Request[_ lazy](n int64) {
	if p.ended || p.cancelled {
		return
	}
	if p.expected = Plus(p.expected, n); p.core.lane != nil {
		p.core.lane.deep = true
	}
	switch {
	case p.up == nil && p.contents.grant(n):
	case p.core.started && !p.due && (p.detached || isUnderWay(p.up)):
		p.up.Request(n)
	default:
		p.owed = Plus(p.owed, n)
		p.core.calls.request(p)
	}
}

// Follow keeps up to want elements requested and not yet taken. It suits a stage
// that reads no further ahead than its own demand.
func (p *port) Follow[_ lazy](want int64) {
	want = min(want, followLimit)
	if missing := want - p.expected; missing > 0 && p.expected <= want/4 {
		p.Request(missing)
	}
}

// followLimit bounds the queue of an inlet that follows unbounded demand.
const followLimit = 256

// took counts elements that have left, and reports whether to refill: that is once
// three quarters of the prefetch are used.
func (p *port) took[_ lazy](n int) (low bool) {
	p.ready -= n
	if p.expected != millrace.Unbounded {
		p.expected -= int64(n)
	}
	if p.ended {
		p.retire()
		return false
	}
	return p.prefetch > 0 && p.expected <= p.prefetch/4
}

func (p *port) refill[_ lazy]() { p.Request(p.prefetch - p.expected) }

// Cancel stops the upstream, and discards what it has sent and will still send.
func (p *port) Cancel[_ lazy]() {
	if p.cancelled {
		return
	}
	p.cancelled = true
	defer p.retire()
	defer p.contents.discardReady()
	if p.up == nil {
		if p.ended && p.ready > 0 && p.DelayError {
			p.core.scope.Report(p.outcome) // it was waiting behind the elements
		}
		p.ended = true
		return
	}
	if p.scope != nil {
		p.scope.stop(nil)
	}
	defer p.contents.collect(false)
	p.up.Cancel()
}

// Lifeline returns the upstream, or nil for a list. Any goroutine may Cancel it,
// and its acknowledgement then closes the Core.
func (p *port) Lifeline[_ lazy]() Subscription { return p.up }

// reopen prepares the port for a new upstream.
//
//go:noinline
func (p *port) reopen[_ lazy](hops bool) {
	p.hops, p.inner = hops, p.core.started
	p.expected, p.owed, p.outcome, p.ended, p.cancelled = 0, 0, nil, false, false
	p.enlist()
}

func (p *port) enlist[_ lazy]() {
	p.core.ports = append(p.core.ports, p)
	p.index = len(p.core.ports)
}

// retire drops a port that is Done from its Core, so memory follows what is in flight.
func (p *port) retire[_ lazy]() {
	if p.index == 0 || !p.ended || p.ready > 0 {
		return
	}
	ports := p.core.ports
	last := len(ports) - 1
	ports[p.index-1], ports[last].index = ports[last], p.index
	ports[last], p.core.ports, p.index = nil, ports[:last], 0
	if p.inner && p.scope != nil {
		p.scope.stop(nil)
	}
}

// changed tells the operator of new elements or the end.
func (p *port) changed[_ lazy]() {
	if p.cancelled {
		p.contents.discardReady()
	} else if p.OnSignal != nil {
		p.OnSignal()
	}
}

// land runs the Core for a sender that has entered the gate, at its home if need be.
func (p *port) land[_ lazy]() {
	c := p.core
	if p.hops || p.cancelled || p.OnSignal != nil { // callbacks may follow, which only drain guards
		c.gate.backlog = &p.landing
	}
	if p.hops {
		c.lane.dispatch()
	} else {
		c.drain()
	}
}

// announce tells the Core that elements are queued. A sender that has met another
// at the gate then stands back for a moment: two fast ones that take turns with
// every element are four times slower than one.
func (p *port) announce[_ lazy]() {
	switch {
	case p.hops:
		p.core.postFromAfar(&p.arrival.event)
	case p.core.gate.post(&p.arrival.event):
		p.core.drain()
	case p.inner && p.detached: // any other might be sending from behind this very gate
		pool.Dawdle(2)
	}
}

// signal posts e for an upstream that found the gate taken, or must not enter it.
func (p *port) signal[_ lazy](e *event) {
	if p.hops {
		p.core.postFromAfar(e)
	} else {
		p.core.post(e)
	}
}

type (
	portArrival port
	portLanding port
	portEnding  port
)

func (a *portArrival) handle() {
	p := (*port)(a)
	p.arrival.lower()
	p.core.calls.crowded = p.core.calls.crowded || p.up != nil
	p.contents.collect(false)
	p.changed()
}

func (l *portLanding) handle() {
	p := (*port)(l)
	p.core.calls.crowded = p.core.calls.crowded || p.hops
	p.changed()
}

// End implements Ender.
func (e *portEnding) End(outcome error) {
	p := (*port)(e)
	p.outcome = outcome
	if IsFailure(outcome) && p.scope == nil && !p.DelayError {
		defer p.core.scope.stop(outcome) // the gate's owner may be busy in a slow consumer
	}
	if c := p.core; !p.hops && c.gate.enter() {
		c.gate.backlog = &p.ending
		p.direct = true
		c.drain()
	} else {
		p.signal(&p.ending)
	}
}

func (e *portEnding) handle() {
	p := (*port)(e)
	c := p.core
	c.calls.crowded = c.calls.crowded || !p.direct && !p.cancelled
	p.up, p.ended, p.direct = nil, true, false
	p.failed = p.outcome != nil && !p.cancelled && !p.DelayError
	if c.open--; c.closed {
		defer c.releaseIfLast()
	}
	p.contents.collect(true)
	p.changed()
	p.retire()
	if p.cancelled {
		c.scope.Report(p.outcome)
	} else if p.failed {
		c.fail(p.outcome, p.Ready())
	}
}
