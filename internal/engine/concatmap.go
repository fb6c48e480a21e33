package engine

import (
	"cmp"

	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/pool"
)

// ConcatMap returns the Plan that runs the stream of each element of src to its
// end before it asks for the next. It asks only while there is demand, and passes
// that demand straight to the inner stream, so nothing is read ahead.
func ConcatMap[T, R any](name string, src *Plan[T], inner func(T) *Plan[R]) *Plan[R] {
	return Wire(Stage{Name: name, Upstream: src, Concurrency: 1}, func(scope *Scope, down Sink[R]) Subscription {
		c := &chain{scope: scope, down: down.Ender}
		if !src.Is(Single) { // only then can the outer fail while an inner is running
			c.scope = scope.outerChild()
			c.stops = true
		}
		home := src.known.homeIn(scope)
		sink := Sink[R]{relayTo(&c.arbiter, down.Next), (*chainInner)(c)}
		c.outer = src.Attach(c.scope, Sink[T]{func(v T) bool {
			c.mu.Lock()
			c.asked, c.active = false, true
			over := c.cancelled
			c.mu.Unlock()
			var plan *Plan[R]
			if over {
				scope.Discard(v)
				sink.End(ErrCancelled)
			} else if fault.Guard(func() { plan = inner(v) }, func(err error) { scope.Discard(v); sink.End(err) }) {
				up := attachInner(home, c.scope, plan, sink)
				c.mu.Lock()
				c.beginAndUnlock(up)
			}
			return true
		}, (*chainOuter)(c)})
		return c
	})
}

func attachInner[T any](home *pool.Target, scope *Scope, plan *Plan[T], sink Sink[T]) Subscription {
	if plan.Is(Inline|Single) || plan.Is(Inline) && home == scope.home { // it is only ever asked on home
		home = nil
	}
	return attachAt(home, scope, entrusted(scope, plan), sink)
}

// chain is the state of a ConcatMap, under the arbiter's lock.
type chain struct {
	arbiter
	scope *Scope
	down  Ender
	outer Subscription
	stops bool // it owns scope

	asked      bool // an outer element has been requested and has not come
	active     bool // an outer element has come and its stream has not ended
	outerEnded bool
	finished   bool
	failure    error
}

type (
	chainOuter chain
	chainInner chain
)

func (c *chain) Request(n int64) {
	first := c.request(n)
	c.mu.Lock()
	if !c.proceedAndUnlock() && first {
		c.outer.Request(0)
	}
}

func (c *chain) Cancel() { c.interrupt(nil) }

func (c *chain) interrupt(cause error) {
	if c.stops {
		c.scope.stop(cause)
	}
	defer c.outer.Cancel()
	c.cancel()
}

func (o *chainOuter) End(outcome error) {
	c := (*chain)(o)
	c.ended(outcome, func() { c.outerEnded = true })
}

func (i *chainInner) End(outcome error) {
	c := (*chain)(i)
	c.ended(outcome, func() { c.active, c.current = false, nil })
}

func (c *chain) ended(outcome error, note func()) {
	c.mu.Lock()
	failure := cmp.Or(c.panicked, outcome)
	first := failure != nil && !c.cancelled
	if first {
		c.failure, c.cancelled = failure, true
	}
	c.mu.Unlock()
	defer func() {
		c.mu.Lock()
		note()
		c.proceedAndUnlock()
	}()
	if first {
		c.interrupt(failure)
	} else {
		c.scope.Report(outcome)
	}
}

// proceedAndUnlock ends the stream or asks for the next outer element, if it is
// time to, and reports whether it did.
func (c *chain) proceedAndUnlock() bool {
	idle := !c.active && !c.finished
	finish := idle && c.outerEnded
	ask := idle && !finish && !c.asked && !c.cancelled && c.requested > c.sent
	c.finished, c.asked = c.finished || finish, c.asked || ask
	outcome := cmp.Or(c.failure, c.veto())
	c.mu.Unlock()
	if ask {
		c.outer.Request(1)
	} else if finish {
		if c.stops {
			defer c.scope.stop(nil)
		}
		c.down.End(outcome)
	}
	return ask || finish
}
