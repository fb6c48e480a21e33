package stages

import (
	"sync/atomic"

	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/pool"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/stream"
)

// listRun is how many elements a list sends before it lets queued tasks have its slot.
const listRun = 1024

// A cursor is one subscription to a list. A list has no callbacks and no upstream, so it needs no Loop.
// Its owner sends the elements, and never leaves after the end, so that is sent once.
type cursor struct {
	list      emitter
	down      scope.Ender
	scheduler *pool.Target
	demand    stream.Demand
	at, size  int
	pause     int // where it next yields
	signals   signals
	cancelled atomic.Bool
	queued    atomic.Pointer[pool.Task] // whoever takes it out goes on
}

type emitter interface {
	// emit sends the elements from start up to end, and returns how far it came before a Cancel.
	emit(start, end int) (reached int)
}

//go:noinline
func (c *cursor) init(sc *scope.Scope, down scope.Ender, list emitter, size int) stream.Subscription {
	c.list, c.down, c.scheduler, c.size, c.pause = list, down, sc.Scheduler(), size, listRun
	return c
}

func (c *cursor) Request(n int64) {
	c.demand.Add(n)
	c.signal()
}

func (c *cursor) Cancel() {
	if !c.cancelled.Swap(true) {
		c.signal()
		c.steal()
	}
}

func (c *cursor) signal() {
	if c.signals.raise() {
		c.run()
	}
}

func (c *cursor) run() {
	returned := false
	defer func() {
		if !returned && c.down != nil {
			c.end(fault.Panic(recover()))
		}
	}()
	for c.send() && !c.signals.leave() {
	}
	returned = true
}

// send reports whether it has stopped only for lack of demand.
func (c *cursor) send() (starved bool) {
	for {
		run := int(min(int64(min(c.size, c.pause)-c.at), c.demand.Room()))
		switch {
		case c.cancelled.Load():
			c.end(scope.ErrCancelled)
		case c.at == c.size:
			c.end(nil)
		case c.at == c.pause:
			c.pause += min(listRun, c.size-c.at)
			if !c.yield() {
				continue
			}
		case run == 0:
			return true
		default:
			c.at = c.list.emit(c.at, c.at+run)
			continue
		}
		return false
	}
}

func (c *cursor) end(outcome error) {
	down := c.down
	c.down, c.list = nil, nil
	down.End(outcome)
}

// yield reports whether it has left the rest to a task at the back of the queue, or has ended.
func (c *cursor) yield() bool {
	if c.scheduler == nil || c.scheduler.Pool == nil {
		return false
	}
	contended, err := c.scheduler.Pool.Contended()
	if err != nil {
		c.end(err)
	} else if contended {
		task := c.scheduler.Decorated(&pool.Task{Job: (*cursorTask)(c)})
		c.queued.Store(task)
		c.scheduler.Pool.Requeue(task)
		if c.cancelled.Load() {
			c.steal()
		}
	}
	return contended || err != nil
}

// steal ends a cancelled list in place if it is waiting in the queue.
func (c *cursor) steal() {
	if task := c.queued.Swap(nil); task != nil {
		c.scheduler.Withdraw(task)
		c.run()
	}
}

type cursorTask cursor

func (t *cursorTask) Run() {
	if t.queued.Swap(nil) != nil {
		(*cursor)(t).run()
	}
}

func (t *cursorTask) Reject(err error) {
	if t.queued.Swap(nil) != nil {
		(*cursor)(t).end(err)
	}
}
