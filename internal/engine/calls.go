package engine

import (
	"github.com/millrace-go/millrace/internal/pool"
	"github.com/millrace-go/millrace/internal/queue"
)

// calls holds what a Core has to do once it has left its gate: requests to
// upstreams that may work in place, and the ends of its outlets.
//
// Requests to inner streams are made one at a time. An inner that finishes in
// place would otherwise start the next from within its own call, and so on down.
type calls struct {
	free, serial queue.FIFO[*port]
	ends         *exit
	lastEnd      *exit
	inSerial     bool // a serial call has not returned
	crowded      bool // another goroutine has brought an element since the gate was entered
	returned     event
}

// A call is a request or an end, with all it needs copied out of the gate.
type call struct {
	up     Subscription
	n      int64
	from   *port
	exit   *exit
	serial bool
}

// An exit is the part of an outlet that outlives it.
type exit struct {
	down    Ender
	outcome error
	stops   *Scope // released once the end has been delivered
	next    *exit
}

func (c call) isNone() bool { return c.up == nil && c.exit == nil }

func (c call) make() {
	if c.exit == nil {
		c.up.Request(c.n)
		return
	}
	if c.exit.stops != nil {
		defer c.exit.stops.stop(nil)
	}
	down := c.exit.down
	c.exit.down = nil
	down.End(c.exit.outcome)
}

func (q *calls) request(p *port) {
	if p.due {
		return
	}
	if p.due = true; p.inner {
		q.serial.Push(p)
	} else {
		q.free.Push(p)
	}
}

func (q *calls) end(e *exit) {
	if q.ends == nil {
		q.ends = e
	} else {
		q.lastEnd.next = e
	}
	q.lastEnd = e
}

// take removes the next call, and reports whether to come back after making it.
func (q *calls) take() (next call, more bool) {
	if e := q.ends; e != nil {
		q.ends, e.next = e.next, nil
		if q.ends == nil {
			q.lastEnd = nil
		}
		next.exit = e
	} else {
		next = q.takeRequest()
	}
	return next, next.serial || q.pending()
}

func (q *calls) pending() bool { return q.ends != nil || q.hasRequest() }

func (q *calls) hasRequest() bool { return q.free.Len() > 0 || q.serial.Len() > 0 && !q.inSerial }

func (q *calls) takeRequest() call {
	for q.hasRequest() {
		from := &q.free
		if q.serial.Len() > 0 && !q.inSerial {
			from = &q.serial
		}
		p := from.Pop()
		if p.due = false; p.up != nil && !p.cancelled {
			next := call{up: p.up, n: p.owed, from: p, serial: p.inner}
			p.owed, q.inSerial = 0, q.inSerial || p.inner
			return next
		}
	}
	return call{}
}

// putBack undoes a take.
func (q *calls) putBack(c call) {
	switch {
	case c.exit != nil:
		q.end(c.exit)
	case c.from != nil:
		c.from.owed, q.inSerial = c.n, q.inSerial && !c.serial
		c.from.due = true
		if c.serial {
			q.serial.PushFront(c.from)
		} else {
			q.free.PushFront(c.from)
		}
	}
}

// handle notes that the serial call has returned.
func (q *calls) handle() { q.inSerial = false }

// Starting reports whether a request to an inner stream is still to be made or
// to return. A stage that waits for it runs its callbacks in the chain's order.
func (c *Core) Starting[_ lazy]() bool { return c.calls.inSerial || c.calls.serial.Len() > 0 }

// comeBack reports whether the maker of a call owns the gate again.
func (c *Core) comeBack[_ lazy](made call) bool {
	if c.gate.enter() {
		c.calls.inSerial = c.calls.inSerial && !made.serial
		return true
	}
	if !made.serial {
		return false
	}
	c.calls.returned.handler = &c.calls
	return c.gate.post(&c.calls.returned)
}

// Hurry hands a waiting request to another goroutine. Call it before work that
// may be slow: while other goroutines keep a Core busy, its owner does not leave
// the gate, and the upstream would stand still. A stream that runs on one
// goroutine stays on it.
func (c *Core) Hurry[_ lazy]() {
	if c.calls.crowded && c.calls.hasRequest() {
		c.hurry()
	}
}

func (c *Core) hurry[_ lazy]() {
	starting := c.Starting()
	next := c.calls.takeRequest()
	c.again = c.again || starting && !c.Starting() // as in drain
	if next.isNone() {
		return
	}
	errand := func() {
		defer func() {
			if next.serial && c.comeBack(next) {
				c.drain()
			}
		}()
		next.make()
	}
	if c.lane == nil {
		go errand()
	} else if !c.lane.home.Offer(&pool.Task{Job: pool.Func(errand)}) {
		c.calls.putBack(next)
	}
}
