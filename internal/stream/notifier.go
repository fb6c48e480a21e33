package stream

import "sync/atomic"

// A notifier wakes one goroutine, and costs the ringer one read while that is awake.
type notifier struct {
	wanted atomic.Bool
	rung   chan struct{}
}

func (b *notifier) ring() {
	if b.wanted.Load() && b.wanted.Swap(false) {
		select {
		case b.rung <- struct{}{}:
		default:
		}
	}
}

// listen reports whether to wait. It does not at first, so that the caller looks again
// once a ring would be heard.
func (b *notifier) listen() bool { return b.wanted.Swap(true) }

// wait may return early.
func (b *notifier) wait() { <-b.rung }
