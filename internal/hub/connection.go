package hub

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/loop"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/stream"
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
	lingering       []*member[T] // those that left within a callback, which may still be running

	retired atomic.Bool // it takes no more members

	in        *loop.Inlet[T]
	finish    func() // nil unless the source is running
	unwatch   func() bool
	stopping  bool // the source has ended or been cancelled
	unwinding []*scope.Scope
	idle      bool
	done      chan struct{}
	err       error
}

func newConnection[T any](shared *Shared[T]) *Connection[T] {
	c := &Connection[T]{shared: shared, done: make(chan struct{})}
	c.init(shared.config, c.step)
	c.onDismiss = c.holdUntilIdle
	c.loop.OnClose = func(err error) { // after a Goexit in a member
		c.stop(err)
		c.release()
	}
	return c
}

// open subscribes to the source. It runs behind the gate.
func (c *Connection[T]) open(ctx context.Context, from *scope.Scope) {
	if c.ended {
		return
	}
	if ctx.Err() != nil {
		c.stop(context.Cause(ctx))
		return
	}
	c.finish = c.loop.Adopt(ctx, from, func() { c.loop.Post(c.becomeIdle) })
	c.unwatch = context.AfterFunc(ctx, func() { c.Stop(context.Cause(ctx)) })
	c.in = c.loop.OpenShared(stream.Offload(c.shared.source, from))
	if c.log.History == Everything && c.log.MaxAge == 0 && c.shared.source.Is(meta.Unpaced) {
		c.in.Request(millrace.Unbounded) // it keeps all anyway, and the source would drop between two requests
	}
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
		c.in.Follow(int64(c.log.room()))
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
	m.scope.Hold()
	c.releaseWhenIdle(m.scope)
}

func (c *Connection[T]) becomeIdle() {
	c.idle = true
	close(c.done)
	for _, sc := range c.unwinding {
		c.releaseWhenIdle(sc)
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
	c.loop.PostAsync(func() { c.stop(cause) })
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
		c.loop.Scope().Report(c.err)
	}
	c.abort(cause)
}

// StartFor connects c for the sake of one subscription.
func (c *Connection[T]) StartFor(sc *scope.Scope) {
	c.shared.mu.Lock()
	defer c.shared.mu.Unlock()
	c.kept = true
	c.connectLocked(sc, sc)
}

// StopFor is Stop for the end of the one subscription that c served, which waits for it.
func (c *Connection[T]) StopFor(sc *scope.Scope) {
	c.Stop(context.Canceled)
	c.awaitIdle(sc, nil)
}

// awaitIdle holds sc until the source of c, which has been stopped, has no callback running, and
// the elements that nobody has had are discarded. Leaving, if not nil, is the last member.
func (c *Connection[T]) awaitIdle(sc *scope.Scope, leaving *member[T]) {
	sc.Hold()
	c.loop.PostAsync(func() {
		defer c.releaseWhenIdle(sc)
		if c.admit(); leaving != nil && leaving.roster != nil {
			c.dismiss(leaving, scope.ErrCancelled)
		}
	})
}

func (c *Connection[T]) releaseWhenIdle(sc *scope.Scope) {
	if c.idle {
		c.loop.Post(sc.Release) // once this iteration has discarded the log
	} else {
		c.unwinding = append(c.unwinding, sc)
	}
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
