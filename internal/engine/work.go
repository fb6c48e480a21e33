package engine

import "sync/atomic"

// work counts the reasons to keep waiting. Its zero value has one hold, that
// of its owner; when the last is released, idle is called.
type work struct {
	extra atomic.Int32
	owner interface{ idle() }
}

func (w *work) hold() { w.extra.Add(1) }

// tryHold is hold for a caller that may be too late.
func (w *work) tryHold() bool {
	for {
		n := w.extra.Load()
		if n < 0 || w.extra.CompareAndSwap(n, n+1) {
			return n >= 0
		}
	}
}

// drop is release for a caller that stands in for idle.
func (w *work) drop() (last bool) { return w.extra.Add(-1) < 0 }

func (w *work) release() {
	if w.drop() {
		w.owner.idle()
	}
}

// Hold makes Block, and every lease, wait until Release. Call it before the
// stage has ended, or under another Hold.
func (s *Scope) Hold() {
	s.waiter.hold()
	s.holdLease()
}

// Release undoes one Hold. Leases go first, so Block also waits for what they set off.
func (s *Scope) Release() {
	defer s.waiter.release()
	s.releaseLease()
}

func (s *Scope) holdLease() {
	if lease := s.hooks.lease; lease != nil {
		lease.work.hold()
	}
}

func (s *Scope) releaseLease() {
	if lease := s.hooks.lease; lease != nil {
		lease.work.release()
	}
}

// Awaited runs fn, and makes Block wait for it unless Block has returned. It is
// for a callback within Request or Cancel, which the stream's end may overtake.
func (s *Scope) Awaited[_ lazy](fn func()) {
	if s.waiter.tryHold() {
		defer s.waiter.release()
	}
	fn()
}
