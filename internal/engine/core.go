package engine

import (
	"slices"

	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/pool"
)

// A Core is the one drain loop. Inlets, outlets and timers tell it when they
// have changed, and it calls the operator's step function, which looks at them
// and does what it can.
//
// Invariants:
//   - Step, OnStart, OnClose and posted functions run behind the gate. Only
//     they may use the Core and its parts; Post alone is for any goroutine.
//   - A call that may run other stages' work in place is made after leaving the
//     gate, so a source that blocks holds back no timer and no other inlet.
//   - A Core with a home runs there, whoever woke it.
//   - Once it is closed, every element that arrives is discarded, and its Scope
//     is held until the last upstream has ended.
type Core struct {
	// Step is called whenever something may have changed, until the Core closes.
	Step func()
	// OnStart is called before the first Step.
	OnStart func()
	// OnClose is called once, with the outcome, to discard what the operator holds.
	OnClose func(outcome error)

	gate  gate
	scope Scope
	inner *Scope // for every upstream but the main one
	main  Node
	lane  *lane // nil unless it has a home

	calls  calls
	ports  []*port // the inlets that are open or hold elements
	open   int     // how many of them have not ended
	timers []*Timer
	crew   *crew        // nil unless it has Jobs
	source Subscription // the main upstream, which Cancel reaches past the gate
	result *tap         // nil unless the Core ends an outlet of its own

	started, closed, again bool
}

func (c *Core) init[_ lazy](scope *Scope, main Node, home *pool.Target) {
	c.scope.extend(scope, true)
	c.main, c.inner = main, &c.scope
	if home != nil {
		c.lane = newLane(c, home)
		if home != scope.home {
			c.inner = c.scope.child(false)
			c.inner.home = home
		}
	}
}

// Scope returns the context for the operator's callbacks, which ends with the Core.
func (c *Core) Scope[_ lazy]() *Scope { return &c.scope }

// Live reports whether the Core has neither closed nor been cancelled. A loop
// that runs callbacks without emitting must check it.
func (c *Core) Live[_ lazy]() bool { return !c.closed && !c.cancelled() }

func (c *Core) cancelled[_ lazy]() bool { return c.result != nil && c.result.Cancelled() }

// Again asks for another Step even if nothing changes.
func (c *Core) Again[_ lazy]() { c.again = true }

// Interrupted reports whether events are waiting. Step may then return at once,
// for it will be called again.
func (c *Core) Interrupted[_ lazy]() bool { return c.gate.busy() }

// Post runs fn behind the gate, even if the Core has closed, and then Step.
// Any goroutine may call it.
func (c *Core) Post[_ lazy](fn func()) { c.postFromAfar(&event{handler: handlerFunc(fn)}) }

// Poster returns Post of fn with no allocation. Call it again only once fn has begun.
func (c *Core) Poster[_ lazy](fn func()) (post func()) {
	e := &event{handler: handlerFunc(fn)}
	return func() { c.postFromAfar(e) }
}

type handlerFunc func()

func (f handlerFunc) handle() { f() }

// Close ends the Core: nil completes it. It cancels the upstreams, stops the
// timers and discards what the inlets hold. A second error goes to the hook.
func (c *Core) Close[_ lazy](outcome error) {
	if c.closed {
		c.scope.Report(outcome)
		return
	}
	c.closed = true
	if c.result != nil {
		c.result.end(outcome)
	} else {
		c.scope.stop(outcome)
	}
	if c.open > 0 {
		c.scope.Hold()
	}
	if outcome != nil || c.open > 0 {
		c.scope.stop(outcome)
	}
	for _, t := range c.timers {
		t.alarm.Release()
	}
	c.letGo(outcome)
}

// fail closes the Core, after a last chance to deliver an element that came before err.
func (c *Core) fail[_ lazy](err error, hasElement bool) {
	defer c.Close(err)
	if hasElement && c.Live() {
		c.Step()
	}
}

// letGo cancels the upstreams, and carries on if a callback there calls Goexit.
func (c *Core) letGo[_ lazy](outcome error) {
	returned := false
	defer func() {
		if !returned {
			c.letGo(outcome)
		}
	}()
	for _, p := range slices.Backward(c.ports) { // backward, because a port that retires takes the last one's place
		p.Cancel()
	}
	if c.crew != nil {
		c.crew.abandon()
	}
	if returned = true; c.OnClose != nil {
		c.OnClose(outcome)
	}
}

// opened counts an upstream or a call that has yet to end.
func (c *Core) opened[_ lazy]() {
	if c.open++; c.open == 1 && c.closed {
		c.scope.Hold()
	}
}

// releaseIfLast ends the hold of a closed Core.
func (c *Core) releaseIfLast[_ lazy]() {
	if c.open == 0 {
		c.scope.Release()
	}
}

// post handles e in place if the gate is free.
func (c *Core) post[_ lazy](e *event) {
	if c.gate.post(e) {
		c.drain()
	}
}

// postFromAfar is post for a goroutine that may not be on the Core's home.
func (c *Core) postFromAfar[_ lazy](e *event) {
	switch {
	case !c.gate.post(e):
	case c.lane != nil:
		c.lane.dispatch()
	default:
		c.drain()
	}
}

// drain runs the Core until it has nothing to do. The caller owns the gate.
func (c *Core) drain[_ lazy]() {
	var outside call // the call that is being made outside the gate
	returned := false
	defer func() {
		if !returned {
			c.carryOn(recover(), outside)
		}
	}()
	for {
		c.turn()
		if c.again || c.gate.busy() {
			if c.lane != nil && c.lane.yield() {
				break
			}
			c.Hurry()
			continue
		}
		if !c.calls.pending() {
			if c.leave() {
				break
			}
			continue
		}
		starting := c.Starting()
		next, more := c.calls.take()
		// Step may be waiting for a request that has just turned out to be void.
		if starting && !c.Starting() || !c.leave() {
			c.calls.putBack(next)
			continue
		}
		if next.isNone() {
			break
		}
		outside = next
		next.make()
		outside = call{}
		if !more || !c.comeBack(next) {
			break
		}
	}
	returned = true
}

func (c *Core) leave[_ lazy]() bool {
	crowded := c.calls.crowded
	c.calls.crowded = false
	if c.gate.leave() {
		return true
	}
	c.calls.crowded = crowded
	return false
}

func (c *Core) turn[_ lazy]() {
	c.again = false
	c.gate.handleEvents()
	if !c.closed && c.cancelled() {
		c.Close(ErrCancelled)
	}
	if !c.started && !c.closed {
		c.started = true
		if c.OnStart != nil {
			c.OnStart()
		}
	}
	if !c.closed {
		c.Step()
	}
	if c.crew != nil {
		c.crew.inRound = false
	}
}

// carryOn continues after a panic or a Goexit, from within the deferred call.
func (c *Core) carryOn[_ lazy](recovered any, outside call) {
	if outside.isNone() {
		c.closeFirst(fault.Panic(recovered))
		c.drain()
		return
	}
	if recovered != nil { // only a Goexit should get through a call
		c.scope.Report(fault.Panic(recovered))
	}
	if c.comeBack(outside) {
		c.drain()
	}
}

// closeFirst makes closing the first thing that the next drain does.
func (c *Core) closeFirst[_ lazy](outcome error) {
	c.gate.backlog = &event{next: c.gate.backlog, handler: handlerFunc(func() { c.Close(outcome) })}
}
