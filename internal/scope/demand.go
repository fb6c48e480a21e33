package scope

import (
	"cmp"

	"github.com/millrace-go/millrace/internal/pool"
)

// A Demand tells the sources of a Mono that was started without a request when
// its value is wanted. Its zero value is closed.
type Demand struct{ state state }

// Open lets the waiting steps go on, on the caller's goroutine.
func (d *Demand) Open() { d.state.stop(nil, nil) }

// OnDemand calls fn when the value is wanted: at once, if it is already.
func (s *Scope) OnDemand(fn func()) (forget func()) {
	l := &Listener{Owner: InterruptFunc(fn)}
	if d := s.AwaitedDemand(); d == nil || !d.state.add(l) {
		fn()
	}
	return func() { l.Remove() }
}

// WithDemand returns a child whose sources wait for d, or for nothing if that is nil.
func (s *Scope) WithDemand(d *Demand) *Scope {
	if s.AwaitedDemand() == nil && d == nil {
		return s
	}
	child := s.withHooks(Plain)
	child.hooks.demand, child.hooks.demandOn = d, nil
	return child
}

// WithDemandOn returns the Scope for stages that start after a hop to target. Even if no scheduler
// is promised to them, one that has waited for demand must not go on within the Request.
func (s *Scope) WithDemandOn(target *pool.Target) *Scope {
	if s.AwaitedDemand() == nil {
		return s
	}
	child := s.withHooks(Plain)
	child.hooks.demandOn = target
	return child
}

// DemandScheduler returns where a stage goes on that has waited for demand, or nil if that is in place.
func (s *Scope) DemandScheduler() *pool.Target { return cmp.Or(s.scheduler, s.hooks.demandOn) }

// AwaitedDemand returns the Demand that sources have to wait for, or nil.
func (s *Scope) AwaitedDemand() *Demand {
	if d := s.hooks.demand; d != nil && !d.state.stopped.Load() {
		return d
	}
	return nil
}
