package engine

import (
	"context"
	"errors"
)

// outerChild returns the stoppable Scope of the upstream of a stage that takes up streams.
func (s *Scope) outerChild() *Scope {
	child := new(hookedScope).extend(s, true)
	child.hooks.outer = child
	return child
}

// OpenOuter is Open for a stage that subscribes to a stream for each element of src.
func (c *Core) OpenOuter[T any](src *Plan[T], prefetch int) *Inlet[T] {
	return c.openIn(NewInlet[T](c), (*Scope).outerChild, src, prefetch)
}

// AfterFlatteningFails calls fn, on a goroutine of its own, if the nearest such stage
// below fails. One that completes or is cancelled may have passed its streams on.
func (s *Scope) AfterFlatteningFails(fn func()) (stop func() bool) {
	outer := s.hooks.outer
	if outer == nil {
		return func() bool { return false }
	}
	return context.AfterFunc(outer, func() {
		if !errors.Is(context.Cause(outer), context.Canceled) {
			fn()
		}
	})
}
