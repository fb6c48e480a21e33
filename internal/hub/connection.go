package hub

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/millrace-go/millrace/internal/engine"
)

// A Connection is one subscription to a shared source, and the hub that it feeds.
type Connection[T any] struct {
	hub[T]
	shared *Shared[T]

	// Under the lock of shared:
	joined, present int
	connected       bool
	kept            bool // it stays for later subscribers when it has ended
	once            bool // it does not, whatever its history
	counted         bool // it ends when the last member has left
	grace           time.Duration
	graceTimer      *time.Timer
	cache           time.Duration
	concluded       bool
	concludedAt     time.Duration

	retired atomic.Bool // it takes no more members

	in        *engine.Inlet[T]
	finish    func() // nil unless the source is running
	unwatch   func() bool
	stopping  bool // the source has ended or been cancelled
	unwinding []*engine.Scope
	idle      bool
	done      chan struct{}
	err       error
}

func newConnection[T any](shared *Shared[T]) *Connection[T] {
	c := &Connection[T]{shared: shared, done: make(chan struct{})}
	c.init(shared.config, c.step)
	c.onDismiss = c.holdUntilIdle
	c.core.OnClose = func(err error) { // after a Goexit in a member
		c.stop(err)
		c.release()
	}
	return c
}

// open subscribes to the source. It runs behind the gate.
func (c *Connection[T]) open(ctx context.Context, from *engine.Scope) {
	if c.ended {
		return
	}
	if ctx.Err() != nil {
		c.stop(context.Cause(ctx))
		return
	}
	c.finish = c.core.Adopt(ctx, from, func() { c.core.Post(c.becomeIdle) })
	c.unwatch = context.AfterFunc(ctx, func() { c.Stop(context.Cause(ctx)) })
	c.in = c.core.OpenShared(engine.Apart(c.shared.source, from))
}

func (c *Connection[T]) step() {
	if c.in != nil && !c.stopping {
		c.pull()
	}
	if !c.stopping || c.in == nil {
		return
	}
	if c.in.Done() {
		defer c.release()
	}
	// Resetting comes first, so that whoever reacts to the end starts afresh.
	if !c.ended && (c.log.heard == c.log.end || c.log.History > 0) {
		c.shared.conclude(c, c.err)
		c.end(c.err)
	}
	retired := c.retired.Load()
	if c.admit(); retired && c.members() == 0 {
		c.log.clear()
	}
}

func (c *Connection[T]) pull() {
	for more := true; more; more = c.in.Ready() {
		for c.in.Ready() {
			c.push(c.in.Take())
		}
		c.admit()
		c.log.trim()
		c.in.Follow(int64(min(c.log.Buffer, c.log.Capacity()-c.log.len())))
	}
	if c.in.Done() {
		c.stopping, c.err = true, c.in.Err()
	}
}

func (c *Connection[T]) release() {
	if finish := c.finish; finish != nil {
		c.finish = nil
		c.unwatch()
		finish()
	}
}

// holdUntilIdle makes a member that sees the source out wait for its callbacks.
func (c *Connection[T]) holdUntilIdle(m *member[T]) {
	if !c.stopping && !c.retired.Load() { // a retired one has its stop in the queue
		return
	}
	if m.scope.Hold(); c.idle {
		c.core.Post(func() { m.scope.Release() }) // once this turn has discarded the log
	} else {
		c.unwinding = append(c.unwinding, m.scope)
	}
}

func (c *Connection[T]) becomeIdle() {
	c.idle = true
	close(c.done)
	for _, scope := range c.unwinding {
		defer scope.Release()
	}
	c.unwinding = nil
}

// Stop cancels the source, and ends the members with cause.
func (c *Connection[T]) Stop(cause error) {
	c.shared.mu.Lock()
	defer c.shared.mu.Unlock()
	c.stopLocked(cause)
}

func (c *Connection[T]) stopLocked(cause error) {
	c.shared.retireLocked(c)
	c.core.PostAside(func() { c.stop(cause) })
}

func (c *Connection[T]) stop(cause error) {
	c.shared.mu.Lock()
	c.shared.retireLocked(c)
	c.shared.mu.Unlock()
	if !c.stopping {
		c.stopping, c.err = true, cause
		if c.in == nil {
			c.becomeIdle()
		} else {
			c.in.Cancel()
		}
	} else if c.members() == 0 && !c.ended {
		c.core.Scope().Report(c.err)
	}
	c.abort(cause)
}

// StartFor connects c for the sake of one subscription.
func (c *Connection[T]) StartFor(scope *engine.Scope) {
	c.shared.mu.Lock()
	defer c.shared.mu.Unlock()
	c.kept = true
	c.connectLocked(scope, scope)
}

// StopFor is Stop for the end of the one subscription that c served, which waits for it.
func (c *Connection[T]) StopFor(scope *engine.Scope) {
	scope.Hold()
	c.core.PostAside(func() {
		defer func() { // a Goexit may pass through
			if c.idle {
				scope.Release()
			} else {
				c.unwinding = append(c.unwinding, scope)
			}
		}()
		c.stop(context.Canceled)
	})
}

// Cancel disconnects. The members fail with context.Canceled.
func (c *Connection[T]) Cancel() { c.Stop(context.Canceled) }

// Done is closed when the source has ended and its callbacks have returned.
func (c *Connection[T]) Done() <-chan struct{} { return c.done }

// Wait waits for Done, and returns how the source ended.
func (c *Connection[T]) Wait() error {
	<-c.done
	return c.err
}
