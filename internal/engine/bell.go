package engine

import "sync/atomic"

// A bell wakes one goroutine, and costs the ringer one read while that is awake.
type bell struct {
	wanted atomic.Bool
	rung   chan struct{}
}

func (b *bell) ring() {
	if b.wanted.Load() && b.wanted.Swap(false) {
		select {
		case b.rung <- struct{}{}:
		default:
		}
	}
}

// await may return early. It does at first, so that the caller looks again once a ring would be heard.
func (b *bell) await() {
	if b.wanted.Swap(true) {
		<-b.rung
	}
}
