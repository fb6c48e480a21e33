package loop

import (
	"sync/atomic"

	"github.com/millrace-go/millrace/internal/pool"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/stream"
)

// A RemoteOutlet is a downstream that comes to a Loop from outside: from another
// subscription, or from any goroutine.
type RemoteOutlet[T any] struct {
	next func(T) bool
	remote
}

// A Mode says how far a downstream depends on the others of its Loop.
type Mode uint8

// The modes. In all but Joint, Cancel ends the downstream as soon as its own callback
// has returned, whatever the Loop is busy with.
const (
	Joint Mode = iota // they belong to one subscription, so Request may run the Loop
	Own               // Request runs the Loop only for the downstream's own sake
	Async             // Request never runs the Loop
)

type remote struct {
	outletState
	mode Mode
	use  atomic.Uint32
}

// The values of use, unless the mode is Joint.
const (
	unused = iota
	sending
	disconnected
)

// Connect makes r a downstream of lp. Any goroutine may call it. OnSignal is called
// behind the gate after each Request and Cancel, even if lp has closed.
func (r *RemoteOutlet[T]) Connect(lp *Loop, down stream.Receiver[T], mode Mode, onSignal func()) {
	r.next, r.mode, r.OnSignal = down.Next, mode, onSignal
	r.init(lp, down.Ender)
}

// Claim reports whether the downstream will take an element now. If so, Emit must follow.
func (r *remote) Claim[_ lazy]() bool {
	return r.Wanted() && (r.mode == Joint || r.use.CompareAndSwap(unused, sending))
}

// Emit sends v, after Claim.
func (r *RemoteOutlet[T]) Emit[_ lazy](v T) (taken bool) {
	taken = r.next(v)
	if taken {
		r.demand.Sent++
	}
	if r.mode != Joint {
		r.use.Store(unused)
		if r.cancelled.Load() {
			r.endAsync()
		}
	}
	return taken
}

func (r *remote) endAsync() {
	if r.use.CompareAndSwap(unused, disconnected) {
		go r.exit.down.End(scope.ErrCancelled)
	}
}

// Request implements stream.Subscription.
func (r *remote) Request(n int64) {
	r.demand.Add(n)
	r.notify()
}

// Cancel implements stream.Subscription.
func (r *remote) Cancel() {
	if r.cancelled.Swap(true) {
		return
	}
	if r.mode != Joint && r.use.CompareAndSwap(unused, disconnected) {
		defer r.exit.down.End(scope.ErrCancelled)
	}
	r.notify()
}

func (r *remote) notify() {
	switch lp, e := r.loop, &r.signal.event; {
	case !r.signal.raise():
	case r.mode == Joint || lp.task != nil:
		lp.postRemote(e)
	case r.mode == Own && lp.gate.enter():
		lp.handleOnly(e)
	default:
		lp.postAsync(e)
	}
}

// Disconnect stops the elements, and returns the downstream for the caller to end, or nil if
// that has been done. Unlike an Outlet's end, it does not wait for the Loop to leave its gate.
func (r *RemoteOutlet[T]) Disconnect[_ lazy]() scope.Ender {
	r.ended, r.next = true, nil
	if r.use.Swap(disconnected) == disconnected {
		return nil
	}
	return r.exit.down
}

// PostAsync is Post that never runs the Loop, which must have no scheduler, on the caller.
func (lp *Loop) PostAsync[_ lazy](fn func()) { lp.postAsync(&event{handler: handlerFunc(fn)}) }

func (lp *Loop) postAsync[_ lazy](e *event) {
	if lp.gate.post(e) {
		go lp.drainAsync()
	}
}

func (lp *Loop) drainAsync() {
	pool.GrowStack()
	drain(lp)
}

// handleOnly handles e for the owner of the gate, and leaves other events to a goroutine.
func (lp *Loop) handleOnly[_ lazy](e *event) {
	returned := false
	defer func() {
		if !returned {
			lp.resumeAfterPanic(recover(), call{})
		}
	}()
	lp.gate.backlog = e
	lp.iterate()
	returned = true
	if lp.again || lp.calls.pending() || !lp.leave() {
		go lp.drainAsync()
	}
}

// End sends the outcome of a Joint downstream once the Loop has left its gate.
func (r *RemoteOutlet[T]) End[_ lazy](outcome error) {
	r.next = nil
	r.end(outcome)
}

// Sending reports whether an element is with the downstream. Any goroutine may call it.
func (r *remote) Sending[_ lazy]() bool { return r.use.Load() == sending }
