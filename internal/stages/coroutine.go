package stages

import (
	"iter"

	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/pool"
	"github.com/millrace-go/millrace/internal/scope"
)

// A coroutine runs a function on a goroutine of its own, but only while its resumer waits.
// One from iter.Pull would be faster, and ends the process if a goroutine that is locked to
// its thread is involved.
type coroutine struct {
	goOn      chan bool
	suspended chan bool // closed when the function has returned
	waiting   bool      // it is suspended
}

// start runs fn, as if on scheduler, until it suspends or returns. It reports whether it has suspended.
func (c *coroutine) start(scheduler *pool.Target, fn func()) bool {
	c.goOn, c.suspended = make(chan bool, 1), make(chan bool, 1)
	go func() {
		defer close(c.suspended)
		pool.GrowStackToStart()
		pool.StandIn(scheduler, fn)
	}()
	c.waiting = <-c.suspended
	return c.waiting
}

func (c *coroutine) started() bool { return c.goOn != nil }

// resume is start for a function that is suspended.
func (c *coroutine) resume() bool {
	c.goOn <- true
	c.waiting = <-c.suspended
	return c.waiting
}

// suspend is called by the function. It reports false if that must return.
func (c *coroutine) suspend() bool {
	c.suspended <- true
	return <-c.goOn
}

// stop lets a suspended function return, and reports whether there was one.
func (c *coroutine) stop() bool {
	if !c.waiting {
		return false
	}
	c.waiting = false
	c.goOn <- false
	<-c.suspended
	return true
}

// An Iterator reads an iter.Seq one value at a time.
type Iterator[T any] struct {
	Value T
	Err   error // its panic
	co    coroutine
}

// Iterate returns an Iterator at the first value of seq, and whether there is one.
func Iterate[T any](sc *scope.Scope, seq iter.Seq[T]) (it *Iterator[T], ok bool) {
	it = new(Iterator[T])
	return it, it.co.start(sc.Scheduler(), func() {
		fault.Guard(func() {
			for v := range seq {
				it.Value = v
				if !it.co.suspend() {
					break
				}
			}
		}, func(err error) { it.Err = err })
	})
}

// Next moves on, and reports whether there is another value.
func (it *Iterator[T]) Next() bool { return it.co.resume() }

// Stop lets the iterator return, and reports whether it had yet to.
func (it *Iterator[T]) Stop() bool { return it.co.stop() }
