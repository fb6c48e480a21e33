package stages

import (
	"cmp"
	"sync/atomic"

	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/pool"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/stream"
)

// chain is the state of a ConcatMap.
//
// Invariants:
//   - It asks for an outer element only when there is demand and no inner stream.
//   - It ends when the outer and the inner stream both have.
type chain struct {
	arbiter
	below, scope *scope.Scope
	scheduler    *pool.Target
	consumer     *stream.Consumer
	down         scope.Ender
	outer        stream.Subscription

	countsLosses bool
	atRisk       atomic.Bool // the inner stream has sent nothing yet, so to cancel it loses its element

	// Under the arbiter's lock:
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

// newChain gives the chain a Scope that it can stop, unless it needs none: Monos are cancelled
// through it, and so is the call of an outer stream that may go on after its element.
func newChain(sc *scope.Scope, src meta.Node, down scope.Ender, monos bool) *chain {
	facts := src.Facts()
	c := &chain{below: sc, scheduler: sc.SchedulerBelow(facts), down: down}
	if monos || !facts.Is(meta.Single) {
		c.scope, c.consumer = stream.Flattening(sc, src, 1)
	} else {
		c.scope = sc.Child(scope.Plain) // for the depth of a recursion
	}
	c.countsLosses = sc.Discards() && facts.MayLose() && !facts.Is(meta.Streams) // a group accounts for its own elements
	return c
}

// activate takes note of an outer element, and reports whether to start its stream.
func (c *chain) activate() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.asked, c.active = false, true
	if c.countsLosses && !c.cancelled {
		c.atRisk.Store(true)
	}
	return !c.cancelled
}

func (c *chain) innerScope(inner meta.Facts) *scope.Scope {
	sc := c.consumer.InnerScope(c.scope, inner)
	if c.countsLosses {
		return sc.WithRefund()
	}
	return sc
}

func (c *chain) Request(n int64) {
	first := c.request(n)
	c.mu.Lock()
	if !c.proceedAndUnlock() && first {
		c.outer.Request(0)
	}
}

func (c *chain) Cancel() { c.interrupt(nil) }

func (c *chain) interrupt(cause error) {
	c.mu.Lock()
	c.cancelled = true
	c.mu.Unlock()
	if c.atRisk.Swap(false) {
		c.below.Lose(1)
	}
	defer c.outer.Cancel()
	defer c.cancel()
	c.scope.Stop(cause)
}

func (o *chainOuter) End(outcome error) {
	c := (*chain)(o)
	c.ended(outcome, func() { c.outerEnded = true })
}

func (i *chainInner) End(outcome error) {
	c := (*chain)(i)
	if c.countsLosses && c.atRisk.Swap(false) && outcome != nil && c.below.Ended() { // it noticed before Cancel came
		c.below.Lose(1)
	}
	c.ended(outcome, func() { c.active, c.current = false, nil })
}

// ended calls note under the lock, once a failure has been dealt with.
func (c *chain) ended(outcome error, note func()) {
	c.mu.Lock()
	if outcome == nil && c.panicked == nil {
		note()
		c.proceedAndUnlock()
		return
	}
	failure, first := cmp.Or(c.panicked, outcome), !c.cancelled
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
	switch idle := !c.active && !c.finished; {
	case idle && c.outerEnded:
		c.finished = true
		outcome := cmp.Or(c.failure, c.forcedOutcome())
		c.mu.Unlock()
		defer c.scope.Stop(nil)
		c.down.End(outcome)
	case idle && !c.asked && !c.cancelled && c.requested > c.sent:
		c.asked = true
		c.mu.Unlock()
		c.outer.Request(1)
	default:
		c.mu.Unlock()
		return false
	}
	return true
}
