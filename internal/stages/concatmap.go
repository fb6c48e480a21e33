package stages

import (
	"cmp"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/loop"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/pool"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/stream"
)

// ConcatMap returns the Plan that runs the stream of each element of src to its
// end before it asks for the next. It asks only while there is demand, and passes
// that demand straight to the inner stream, so nothing is read ahead.
func ConcatMap[T, R any](name string, src *stream.Plan[T], inner func(T) *stream.Plan[R]) *stream.Plan[R] {
	return stream.Wire(meta.Stage{Name: name, Upstream: src, Concurrency: 1, Keeps: meta.Tied | meta.Calls}, func(sc *scope.Scope, down stream.Receiver[R]) stream.Subscription {
		c := &chain{scope: sc, down: down.Ender}
		var consumer *stream.Consumer
		if !src.Is(meta.Single) { // only then can the outer fail while an inner is running
			c.scope, consumer = stream.Flattening(sc, src, 1)
			c.stops = true
		} else {
			c.scope = sc.Child(scope.Plain) // for the depth of a recursion
		}
		scheduler := sc.SchedulerBelow(src.Facts())
		receiver := stream.To(relayTo(&c.arbiter, down.Next), (*chainInner)(c))
		c.outer = src.Attach(c.scope, stream.To(func(v T) bool {
			c.mu.Lock()
			c.asked, c.active = false, true
			over := c.cancelled
			c.mu.Unlock()
			var plan *stream.Plan[R]
			if over {
				stream.DiscardOf(sc, src.Facts().Traits, v)
				receiver.End(scope.ErrCancelled)
			} else if fault.Guard(func() { plan = inner(v) }, func(err error) { sc.DiscardAs(v, millrace.DiscardFailed); receiver.End(err) }) {
				up := attachInner(scheduler, consumer.InnerScope(c.scope, plan.Facts()), plan, receiver)
				c.mu.Lock()
				c.beginAndUnlock(up)
			}
			return true
		}, (*chainOuter)(c)))
		return c
	})
}

// attachInner is called on scheduler, if there is one.
func attachInner[T any](scheduler *pool.Target, sc *scope.Scope, plan *stream.Plan[T], receiver stream.Receiver[T]) stream.Subscription {
	inner := DiscardUnsent(sc, plan)
	switch {
	case !plan.Is(meta.Inline):
		return loop.AttachOn(scheduler, sc, inner, receiver)
	case plan.Is(meta.Single), scheduler == sc.Scheduler(): // it is only ever asked on scheduler
		return inner.Attach(sc, receiver)
	}
	return begunInPlace{stream.AttachHop(sc, inner, receiver, scheduler)}
}

// chain is the state of a ConcatMap, under the arbiter's lock.
type chain struct {
	arbiter
	scope *scope.Scope
	down  scope.Ender
	outer stream.Subscription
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
	defer c.outer.Cancel()
	defer c.cancel()
	if c.stops {
		c.scope.Stop(cause)
	}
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
	settled := !first && scope.IsFailedRelease(outcome)
	if settled {
		c.failure = c.scope.Settle(c.failure, outcome)
	}
	c.mu.Unlock()
	defer func() {
		c.mu.Lock()
		note()
		c.proceedAndUnlock()
	}()
	if first {
		c.interrupt(failure)
	} else if !settled {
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
	outcome := cmp.Or(c.failure, c.forcedOutcome())
	c.mu.Unlock()
	if ask {
		c.outer.Request(1)
	} else if finish {
		if c.stops {
			defer c.scope.Stop(nil)
		}
		c.down.End(outcome)
	}
	return ask || finish
}
