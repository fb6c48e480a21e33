package scope

import "sync/atomic"

// A RefCount counts the reasons to keep waiting. Its zero value has one hold, that
// of its Owner, who is told when the last is released.
type RefCount struct {
	extra   atomic.Int32
	commits atomic.Int32 // see BeginCommit
	below   *RefCount    // the next of its kind, which it holds
	Owner   interface{ Idle() }
}

// IdleFunc is a function, which may be nil, as the Owner of a RefCount.
type IdleFunc func()

// Idle calls f.
func (f IdleFunc) Idle() {
	if f != nil {
		f()
	}
}

func (c *RefCount) hold() {
	if c != nil {
		c.extra.Add(1)
	}
}

// tryHold is hold for a caller that may be too late.
func (c *RefCount) tryHold() bool {
	for {
		n := c.extra.Load()
		if n < 0 || c.extra.CompareAndSwap(n, n+1) {
			return n >= 0
		}
	}
}

// drop is release for a caller that stands in for the Owner.
func (c *RefCount) drop() (last bool) { return c.extra.Add(-1) < 0 }

func (c *RefCount) release() {
	if c != nil && c.drop() {
		c.Owner.Idle()
	}
}

// waits says who waits for the work in a Scope.
type waits struct {
	call  *RefCount // a blocking call, or the nearest Timeout, which can give up
	lease *RefCount // the nearest Lease, which cannot; or nil
	run   *run
}

// Hold makes a blocking call, and every Lease, wait until Release. Call it before
// the stage has ended, or under another Hold.
func (s *Scope) Hold() {
	s.waits.call.hold()
	s.waits.lease.hold()
}

// Release undoes one Hold. Leases go first, so the call also waits for what they set off.
func (s *Scope) Release() {
	defer s.waits.call.release()
	s.waits.lease.release()
}

// Awaited runs fn, and makes a blocking call wait for it unless that has returned. It
// is for a callback within Request or Cancel, which the stream's end may overtake.
func (s *Scope) Awaited(fn func()) {
	if s.waits.call.tryHold() {
		defer s.waits.call.release()
	}
	fn()
}

// A Lease tells when every callback above a stage has really returned, even one that
// a Timeout gave up on. Guards and Using release what they hold then.
type Lease struct {
	Above Scope
	count RefCount
	waits waits
}

// Open starts l. Unless End reports true, owner is told when l is idle.
func (l *Lease) Open(below *Scope, owner interface{ Idle() }) {
	l.Above.Extend(below, Plain)
	l.count.Owner, l.count.below = owner, below.waits.lease
	l.waits, l.Above.waits = waits{below.waits.call, &l.count, below.waits.run}, &l.waits
	l.count.below.hold()
}

// End notes that the upstream has ended, and reports whether l is idle already.
func (l *Lease) End() (idle bool) { return l.count.drop() }

// Close lets the leases below go on, once l has been idle and its release has run.
func (l *Lease) Close() { l.count.below.release() }

// Late returns a Scope for a release that runs after its stream has ended. A blocking
// call that has not returned yet waits until done is called.
func (s *Scope) Late() (late *Scope, done func()) {
	if s.waits.call.tryHold() {
		return s, s.waits.call.release
	}
	late = s.Child(Plain)
	late.waits = &waits{&RefCount{Owner: IdleFunc(nil)}, s.waits.lease, s.waits.run}
	return late, func() {}
}

// BeforeWait is the note of a consumer that must act before a source starts to wait in place.
type BeforeWait func()

// MayWait is called by such a source when it is first asked for an element.
func (s *Scope) MayWait() {
	if before := s.Note[BeforeWait](); before != nil {
		(*before)()
	}
}
