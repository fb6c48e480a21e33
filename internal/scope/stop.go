package scope

import "context"

// longestWalk is how many ancestors Ended looks at before it links them, which
// keeps a recursive stream linear.
const longestWalk = 16

// Ended reports whether s, an ancestor or the subscriber's context has ended.
func (s *Scope) Ended() bool {
	for p, walked := s.nearestStoppable(), 0; p != nil; p, walked = p.parent, walked+1 {
		if walked == longestWalk {
			s.nearestStoppable().linkAncestors()
		}
		st := p.state.Load()
		if st.stopped.Load() {
			return true
		}
		if st.linked {
			break
		}
	}
	return s.ctx.Err() != nil
}

func (s *Scope) linkAncestors() {
	if p := s.nearestAudible(); p != nil {
		p.realize()
	}
}

// Interruption returns why s has ended, or nil. No operator may recover from it.
func (s *Scope) Interruption() error {
	if !s.Ended() {
		return nil
	}
	_, cause := s.reason()
	return cause
}

// reason returns the context error and the cause of a Scope that has ended.
func (s *Scope) reason() (err, cause error) {
	for p := s.nearestStoppable(); p != nil; p = p.parent {
		st := p.state.Load()
		if st.real && st.stopped.Load() {
			return st.ending.err, st.ending.cause
		}
		if st.linked {
			break
		}
	}
	if err := s.ctx.Err(); err != nil {
		return err, context.Cause(s.ctx)
	}
	return context.Canceled, context.Canceled
}

// Stop ends a stoppable Scope, and tells its listeners on the caller's goroutine.
// The first failure stays its cause.
func (s *Scope) Stop(outcome error) {
	st := s.state.Load()
	switch {
	case st == nil:
	case IsFailure(outcome) && !s.Ended():
		s.realize().stop(context.Canceled, asCause(outcome))
	case st.real || !s.state.CompareAndSwap(st, stoppedUntouched(st.quiet)):
		s.realize().stop(s.reason())
	}
}

// realize returns a state of s's own, made at first need. S must be stoppable.
func (s *Scope) realize() *state {
	for {
		old := s.state.Load()
		if old.real {
			return old
		}
		st := &state{real: true, quiet: old.quiet}
		if old.stopped.Load() {
			st.mark(newEnding(s.reason()))
		} else if !st.quiet {
			st.linkTo(s)
		}
		if s.state.CompareAndSwap(old, st) {
			return st
		}
		st.unlink()
	}
}

// Listen has l.Owner interrupted when s ends, and reports false if it has ended
// already. A Listener is used for one wait.
func (s *Scope) Listen(l *Listener) bool {
	if p := s.nearestStoppable(); p != nil {
		return !s.Ended() && p.realize().add(l)
	}
	if s.ctx.Done() == nil {
		l.Owner = outsideWatch(func() bool { return true })
		return true
	}
	if s.ctx.Err() != nil {
		return false
	}
	l.Owner = outsideWatch(context.AfterFunc(s.ctx, l.Owner.Interrupt))
	return true
}

// A Flag is a fact about a running stage that the stages below it must know.
type Flag uint32

// The flags.
const (
	// Unsettled means that an upstream has something to say after it was cancelled: that a
	// release failed, or what it lost. A stage then waits for all its upstreams before it ends.
	Unsettled Flag = 1 << iota
	// Unpaced means that a stage drops what finds no demand, so requests must not be put off.
	Unpaced
)

// Raise sets flag on s and on the scopes below it, for good.
func (s *Scope) Raise(flag Flag) {
	for p := s.nearestStoppable(); p != nil && p.waits.run == s.waits.run; p = p.parent {
		if Flag(p.realize().flags.Or(uint32(flag)))&flag != 0 {
			return
		}
	}
	if outside := s.Note[Outside](); outside != nil {
		outside.Below.Raise(flag)
	}
}

// Has reports whether a stage above the stoppable Scope s has raised flag.
func (s *Scope) Has(flag Flag) bool { return Flag(s.state.Load().flags.Load())&flag != 0 }
