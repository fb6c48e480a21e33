package router

import (
	"sync/atomic"
	"weak"

	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/pool"
)

// An announcer sends each branch from a goroutine, because the stage below may read
// it with a blocking call, and the Router must then be free to fill it.
//
// Until such a reader appears, the Router waits for that goroutine. So branches that
// are read within the subscription behave as if they had been sent in place.
type announcer struct {
	busy    bool // a goroutine has the outer stream; behind the gate
	async   atomic.Bool
	waiting atomic.Bool // whoever clears it sends on wake
	wake    chan func() // what is left to do behind the gate, or nil
}

// announce sends the branches that are wanted.
func (r *Router[T, K]) announce() {
	a := &r.announcer
	for r.pending.Len() > 0 && !a.busy && r.outer.room() > 0 && !r.outer.cancelled() {
		b := r.pending.Pop()
		if r.Scheduler() != nil { // the stage below has a queue and a task of its own
			r.inTransit.Push(b)
			r.announced(b, r.send(b))
			continue
		}
		if a.wake == nil {
			a.wake = make(chan func(), 1)
		}
		a.busy = true
		a.waiting.Store(true)
		go r.sendAsync(b)
		if a.async.Load() && a.waiting.Swap(false) {
			return
		}
		if rest := <-a.wake; rest != nil {
			rest()
		}
	}
}

func (r *Router[T, K]) sendAsync(b *Branch[T, K]) {
	pool.GrowStack()
	var taken bool
	fault.Try(func() error { taken = r.send(b); return nil }, func(err error) {
		rest := func() {
			r.announcer.busy = false
			if err != nil {
				r.Close(err)
			}
			r.announced(b, taken)
			if r.Closed() {
				r.endOuter()
			}
		}
		if !r.announcer.release(rest) {
			r.Post(rest)
		}
	})
}

// release reports whether the Router was waiting.
func (a *announcer) release(rest func()) bool {
	waited := a.waiting.Swap(false)
	if waited {
		a.wake <- rest
	}
	return waited
}

// stopWaiting is called, from any goroutine, for a reader outside the subscription.
func (a *announcer) stopWaiting() {
	a.async.Store(true)
	a.release(nil)
}

func (r *Router[T, K]) announced(b *Branch[T, K], taken bool) {
	sent := b.sent
	b.sent = nil
	if b.place == nil || b.claimed.Load() {
		return
	}
	b.dropped, b.handle = b.dropped || !taken, weak.Make(sent)
	if b.dropped {
		b.waiting = r.unclaimed.PushFront(b)
	} else {
		b.waiting = r.unclaimed.PushBack(b)
	}
}

// arrived notes whether the stage below took the oldest branch that was waiting for the scheduler.
func (r *Router[T, K]) arrived(taken bool) {
	if b := r.inTransit.Pop(); !taken {
		b.drop()
	}
}

// drop notes that a stage below has left b out.
func (b *Branch[T, K]) drop() {
	if b.claimed.Load() {
		return
	}
	b.dropped = true
	if b.waiting != nil {
		b.router.unclaimed.MoveToFront(b.waiting)
	}
}
