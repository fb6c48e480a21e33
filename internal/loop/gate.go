package loop

import "sync/atomic"

// A gate lets one goroutine at a time own some state. A goroutine that finds it
// taken leaves an event for the owner, and returns.
//
// Invariants:
//   - top is nil exactly when nobody owns the gate.
//   - The owner leaves only when no event is waiting, so none is ever missed.
//   - Events are handled in the order in which they were posted.
type gate struct {
	top     atomic.Pointer[event] // a stack of events that ends in taken
	backlog *event                // those that the owner has collected, oldest first
}

// An event is embedded in whatever posts it, and is in one gate at most once.
type event struct {
	next    *event
	handler interface{ handle() }
}

// A flag is an event that may be raised again before it has been handled.
type flag struct {
	event
	raised atomic.Bool
}

// raise reports whether the caller has to post the event. Its handler must lower
// the flag before it looks at what has changed.
func (f *flag) raise() bool { return !f.raised.Load() && !f.raised.Swap(true) }
func (f *flag) lower()      { f.raised.Store(false) }

var taken = new(event)

// enter reports whether the caller now owns the gate.
func (g *gate) enter() bool { return g.top.Load() == nil && g.top.CompareAndSwap(nil, taken) }

// post leaves e for the owner, and reports whether that is now the caller.
func (g *gate) post(e *event) (owner bool) {
	for {
		top := g.top.Load()
		if e.next = top; top == nil {
			e.next = taken
		}
		if g.top.CompareAndSwap(top, e) {
			return top == nil
		}
	}
}

// owned reports whether somebody owns the gate. Any goroutine may call it.
func (g *gate) owned() bool { return g.top.Load() != nil }

// busy reports whether events are waiting.
func (g *gate) busy() bool { return g.top.Load() != taken }

// leave gives the gate up, unless events are waiting.
func (g *gate) leave() bool { return g.top.CompareAndSwap(taken, nil) }

// collect puts a stack of events at the front of the backlog.
func (g *gate) collect(top *event) {
	for e := top; e != taken; {
		e.next, g.backlog, e = g.backlog, e, e.next
	}
}

// handleEvents handles those that are waiting. After a panic it may be called
// again for the rest.
func (g *gate) handleEvents() {
	if g.backlog == nil && g.busy() {
		g.collect(g.top.Swap(taken))
	}
	for g.backlog != nil {
		e := g.backlog
		g.backlog, e.next = e.next, nil
		e.handler.handle()
	}
}

// lazy marks a method that is generic only to keep users' builds fast; see package flux.
type lazy interface{ struct{} }
