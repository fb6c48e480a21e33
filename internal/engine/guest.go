package engine

import "github.com/millrace-go/millrace/internal/pool"

// A Guest is an Outlet for a downstream that comes to a Core from outside: from
// another subscription, or from any goroutine.
type Guest[T any] struct {
	Outlet[T]
	// Aloof keeps the Core from running within Request and Cancel, where the
	// caller could be kept serving the other guests for ever.
	Aloof bool

	listen func(T)
}

// A listener is the Ender of a Sink with unbounded demand whose Next only calls
// listen. It is given only to a Hosted plan, so no stage can come between.
type listener[T any] struct {
	Ender
	listen func(T)
}

// Listener returns the user's own callback, which spares a call for each element,
// or nil. Unless g is Cancelled, it may be called in place of Wanted and Emit.
func (g *Guest[T]) Listener[_ lazy]() func(T) { return g.listen }

// Visit makes g a downstream of c. Any goroutine may call it. OnSignal is called
// behind the gate after each Request and Cancel, even if c has closed.
func (g *Guest[T]) Visit(c *Core, down Sink[T], onSignal func()) {
	g.init(c, down)
	g.OnSignal = onSignal
	if l, ok := down.Ender.(*listener[T]); ok {
		g.listen = l.listen
	}
}

// Request implements Subscription.
func (g *Guest[T]) Request(n int64) {
	g.demand.add(n)
	g.knock()
}

// Cancel implements Subscription.
func (g *Guest[T]) Cancel() {
	if !g.cancelled.Swap(true) {
		g.knock()
	}
}

func (g *Guest[T]) knock() {
	switch {
	case !g.signal.raise():
	case g.Aloof:
		g.core.postAside(&g.signal.event)
	default:
		g.core.postFromAfar(&g.signal.event)
	}
}

// Dismiss stops the elements, and returns the downstream for the caller to end.
// End would wait until the Core has left its gate, which a busy one may never do.
func (g *Guest[T]) Dismiss() Ender {
	down := g.exit.down
	g.ended, g.next, g.exit.down = true, nil, nil
	return down
}

// Dismissed reports whether Dismiss has been called.
func (g *Guest[T]) Dismissed() bool { return g.ended }

// PostAside is Post that never runs the Core, which must have no home, on the caller.
func (c *Core) PostAside[_ lazy](fn func()) { c.postAside(&event{handler: handlerFunc(fn)}) }

func (c *Core) postAside[_ lazy](e *event) {
	if c.gate.post(e) {
		go func() {
			pool.GrowStack()
			c.drain()
		}()
	}
}
