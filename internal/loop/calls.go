package loop

import (
	"sync/atomic"

	"github.com/millrace-go/millrace/internal/pool"
	"github.com/millrace-go/millrace/internal/queue"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/stream"
)

// calls holds what a Loop has to do once it has left its gate: requests to
// upstreams that may work in place, and the ends of its outlets.
//
// Requests to inner streams are made one at a time. An inner that finishes in
// place would otherwise start the next from within its own call, and so on down.
type calls struct {
	free, serial queue.FIFO[*request]
	ends         *pendingEnd
	lastEnd      *pendingEnd
	inSerial     bool // a serial call has not returned
	contended    bool // another goroutine has brought an element since the gate was entered
	returned     event
	answered     *slot // a Call that ended within the serial call
	refills      int   // requests that have gone ahead of a stream that has yet to start

	nested atomic.Int32 // requests to prompt upstreams that have not returned
	putOff atomic.Bool  // a request waits for one of those
}

// A request is what one upstream is owed.
type request struct {
	up        stream.Subscription // nil once it has ended
	owed      int64
	due       bool // it is in one of the queues
	cancelled bool
	begun     bool // its first request has been made
	prompt    bool // it answers within the request, and never waits
}

// A call is a request or an end, with all it needs copied out of the gate.
type call struct {
	up     stream.Subscription
	n      int64
	from   *request
	exit   *pendingEnd
	serial bool
	again  bool // it is not the first request to its upstream
	prompt bool
}

// A pendingEnd is the part of an outlet that outlives it.
type pendingEnd struct {
	down    scope.Ender
	outcome error
	stops   *scope.Scope // released once the end has been delivered
	next    *pendingEnd
}

func (c *call) isNone() bool { return c.up == nil && c.exit == nil }

func (c *call) make() {
	if c.exit == nil {
		c.up.Request(c.n)
		return
	}
	if c.exit.stops != nil {
		defer c.exit.stops.Stop(nil)
	}
	down := c.exit.down
	c.exit.down = nil
	down.End(c.exit.outcome)
}

func (q *calls) request(r *request, serial bool) {
	if r.due {
		return
	}
	r.due = true
	switch {
	case serial:
		q.serial.Push(r)
	case r.begun && r.prompt && q.free.Len() > 0 && q.refills < mostRefills:
		q.refills++
		q.free.PushFront(r)
	default:
		q.free.Push(r)
	}
}

// overtake puts the newest request ahead of the one before it, if that is to up.
func (q *calls) overtake(up stream.Subscription) {
	if n := q.free.Len(); n >= 2 && q.free.At(n-2).up == up {
		newest, overtaken := q.free.PopBack(), q.free.PopBack()
		q.free.Push(newest)
		q.free.Push(overtaken)
	}
}

func (q *calls) end(e *pendingEnd) {
	if q.ends == nil {
		q.ends = e
	} else {
		q.lastEnd.next = e
	}
	q.lastEnd = e
}

// take moves the next call to next, which is none, and reports whether to come back after making it.
func (q *calls) take(next *call) (more bool) {
	if e := q.ends; e != nil {
		q.ends, e.next = e.next, nil
		if q.ends == nil {
			q.lastEnd = nil
		}
		next.exit = e
	} else {
		q.takeRequest(next)
	}
	return next.serial || q.pending()
}

func (q *calls) pending() bool { return q.ends != nil || q.hasRequest() }

func (q *calls) hasRequest() bool { return q.free.Len() > 0 || q.serial.Len() > 0 && !q.inSerial }

func (q *calls) takeRequest(next *call) {
	for q.hasRequest() {
		from := &q.free
		if q.serial.Len() > 0 && !q.inSerial {
			from = &q.serial
		}
		p := from.Pop()
		if p.due = false; p.up != nil && !p.cancelled {
			next.up, next.n, next.from = p.up, p.owed, p
			next.serial, next.prompt, next.again = from == &q.serial, p.prompt, p.begun
			p.begun = true
			p.owed, q.inSerial = 0, q.inSerial || next.serial
			return
		}
	}
}

// putBack undoes a take.
func (q *calls) putBack(c *call) {
	switch {
	case c.exit != nil:
		q.end(c.exit)
	case c.from != nil:
		c.from.begun = c.again
		c.from.owed, q.inSerial = c.n, q.inSerial && !c.serial
		c.from.due = true
		if c.serial {
			q.serial.PushFront(c.from)
		} else {
			q.free.PushFront(c.from)
		}
	}
	*c = call{}
}

// handle notes that the serial call has returned.
func (q *calls) handle() {
	q.inSerial = false
	if s := q.answered; s != nil {
		q.answered = nil
		s.handle()
	}
}

// mostRefills is how often one inner stream is refilled before the next may start, so that
// an endless one which works in place holds back no other.
const mostRefills = 128

// putsOff reports whether to leave c until a prompt upstream, which is further down this very
// stack, has sent what it has. So upstreams are heard in the order in which they were opened,
// and an endless inner stream does not keep the next from starting.
func (q *calls) putsOff(c *call) bool {
	if c.from == nil || q.nested.Load() == 0 {
		return false
	}
	if longRun := q.refills >= mostRefills; c.serial && (!longRun || q.free.Len() > 0) || !c.serial && (longRun || c.again) {
		return false
	}
	q.putOff.Store(true)
	return q.nested.Load() > 0
}

// make makes a call outside the gate.
func (lp *Loop) make[_ lazy](c *call) {
	if c.from == nil || c.serial || !c.prompt {
		c.make()
		return
	}
	lp.calls.nested.Add(1)
	defer func() {
		lp.calls.nested.Add(-1)
		if lp.calls.putOff.Load() && lp.calls.putOff.Swap(false) {
			lp.post(&event{handler: handlerFunc(func() {})})
		}
	}()
	c.make()
}

// Starting reports whether a request to an inner stream is still to be made or
// to return. A stage that waits for it runs its callbacks in the chain's order.
func (lp *Loop) Starting[_ lazy]() bool {
	return (lp.calls.inSerial || lp.calls.serial.Len() > 0) && lp.calls.refills < mostRefills
}

// reenter reports whether the maker of a call owns the gate again.
func (lp *Loop) reenter[_ lazy](made *call) bool {
	if !made.serial {
		return lp.gate.enter()
	}
	lp.calls.returned.handler = &lp.calls
	if lp.gate.enter() {
		lp.gate.backlog = &lp.calls.returned
		return true
	}
	return lp.gate.post(&lp.calls.returned)
}

// FlushRequests hands a waiting request to another goroutine. Call it before work that
// may be slow: while other goroutines keep a Loop busy, its owner does not leave
// the gate, and the upstream would stand still. A stream that runs on one
// goroutine stays on it.
func (lp *Loop) FlushRequests[_ lazy]() {
	if lp.calls.contended && lp.calls.hasRequest() {
		lp.flushRequests()
	}
}

func (lp *Loop) flushRequests[_ lazy]() {
	starting := lp.Starting()
	next := new(call)
	lp.calls.takeRequest(next)
	lp.again = lp.again || starting && !lp.Starting() // as in drain
	if next.isNone() {
		return
	}
	makeCall := func() {
		defer func() {
			if next.serial && lp.reenter(next) {
				drain(lp)
			}
		}()
		next.make()
	}
	if lp.task == nil {
		_ = lp.scope.Submit(pool.Goroutines, &pool.Task{Job: pool.Func(makeCall)}) // which refuses nothing
	} else if !lp.task.scheduler.Offer(pool.Func(makeCall)) {
		lp.calls.putBack(next)
	}
}
