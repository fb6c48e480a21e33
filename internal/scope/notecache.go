package scope

import "reflect"

// A NoteCache is for a stage that leaves the same note run after run. Its zero value is ready.
type NoteCache struct {
	child, of  *Scope
	below      *hooks
	comparable bool // the child's context is, so that == cannot panic
}

// Child is s.WithNote(Plain, value), where value is always the same. A plain Scope never
// changes, so the last one serves again if s has nothing new to give it.
func (c *NoteCache) Child[T any](s *Scope, value *T) *Scope {
	if c.of != s {
		c.of = s
		c.renew(s, value)
	}
	return c.child
}

func (c *NoteCache) renew[T any](s *Scope, value *T) {
	last := c.child
	switch {
	case last == nil || c.below != s.hooks:
		c.child, c.below = s.WithNote(Plain, value), s.hooks
	case last.parent == s.nearestStoppable() && last.waits == s.waits && last.scheduler == s.scheduler &&
		last.depth == s.depth+1 && c.comparable && last.ctx == s.ctx:
		return
	default:
		c.child = s.Child(Plain)
		c.child.hooks = last.hooks
	}
	c.comparable = reflect.ValueOf(s.ctx).Comparable()
}
