package engine

import "context"

// outerScope is the stoppable Scope of the upstream of a stage that takes up streams.
type outerScope struct {
	Scope
	own hooks
}

func newOuterScope(parent *Scope) *outerScope {
	o := &outerScope{own: *parent.hooks}
	o.extend(parent, true)
	o.hooks, o.own.outer = &o.own, &o.Scope
	return o
}

// OpenOuter is Open for a stage that subscribes to a stream for each element of src.
func (c *Core) OpenOuter[T any](src *Plan[T], prefetch int) *Inlet[T] {
	o := newOuterScope(&c.scope)
	return c.openIn(NewInlet[T](c), &o.Scope, &o.own, src, prefetch)
}

// AfterFlattening calls fn, on a goroutine of its own, once the nearest such stage
// below has ended, if there is one. The streams that were sent to it are then lost.
func (s *Scope) AfterFlattening(fn func()) (stop func() bool) {
	if s.hooks.outer == nil {
		return func() bool { return false }
	}
	return context.AfterFunc(s.hooks.outer, fn)
}
