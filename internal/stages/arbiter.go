package stages

import (
	"sync"

	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/stream"
)

// An arbiter carries one downstream's demand over successive upstreams.
//
// Invariants:
//   - One upstream is current at a time, from its attaching to its End.
//   - Each unit of demand reaches each upstream once: with the first request if
//     it came before the upstream was current, and by itself otherwise.
//   - Only the current upstream counts sent, and others read it after its End.
type arbiter struct {
	mu        sync.Mutex
	current   stream.Subscription
	requested int64
	sent      int64
	dropped   bool // the downstream has not taken every element; guarded as sent is
	started   bool
	cancelled bool
	panicked  error // of the downstream, which no later upstream may paper over
}

// relayTo returns the Next that all the upstreams share.
func relayTo[T any](a *arbiter, next func(T) bool) func(T) bool {
	return func(v T) (taken bool) {
		returned := false
		defer func() {
			if !returned {
				taken = true
				a.abort(fault.Panic(recover()))
			}
		}()
		if taken = next(v); taken {
			a.sent++
		} else {
			a.dropped = true
		}
		returned = true
		return taken
	}
}

func (a *arbiter) abort[_ lazy](err error) {
	a.mu.Lock()
	a.panicked = err
	current := a.current
	a.mu.Unlock()
	if current != nil {
		current.Cancel()
	}
}

// request reports whether this is the first. Otherwise it has passed n on.
func (a *arbiter) request[_ lazy](n int64) (first bool) {
	a.mu.Lock()
	a.requested = stream.Plus(a.requested, n)
	current := a.current
	first, a.started = !a.started, true
	a.mu.Unlock()
	if current != nil {
		current.Request(n)
	}
	return first
}

// cancel reports whether the stream never started, so that the caller must end it.
func (a *arbiter) cancel[_ lazy]() (unstarted bool) {
	a.mu.Lock()
	current := a.current
	unstarted, a.started, a.cancelled = !a.started, true, true
	a.mu.Unlock()
	if current != nil {
		current.Cancel()
	}
	return unstarted
}

// beginAndUnlock makes up, which is attached but not started, the current upstream.
func (a *arbiter) beginAndUnlock[_ lazy](up stream.Subscription) {
	a.current = up
	room, cancelled := stream.Remaining(a.requested, a.sent), a.cancelled
	a.mu.Unlock()
	switch hop, inPlace := up.(begunInPlace); {
	case cancelled:
		up.Cancel()
	case inPlace:
		hop.StartInPlace(room)
	default:
		up.Request(room)
	}
}

// begunInPlace is an upstream that is attached on the scheduler of its Hop.
type begunInPlace struct{ *stream.Hop }

// forcedOutcome returns the outcome that ends the stream whatever the operator would
// like, or nil. The caller holds mu.
func (a *arbiter) forcedOutcome[_ lazy]() error {
	if a.panicked == nil && a.cancelled {
		return scope.ErrCancelled
	}
	return a.panicked
}
