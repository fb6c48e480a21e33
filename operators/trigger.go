package operators

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/engine"
)

// A trigger is a stream of which only the moment matters: that of its first
// element, or of its completion. Its error fails the stage. The zero value is unset.
type trigger[U any] struct{ in *engine.Inlet[U] }

func openTrigger[U any](c *engine.Core, src millrace.Publisher[U]) trigger[U] {
	in := c.Open(src, 0)
	in.Request(1)
	return trigger[U]{in}
}

func (t *trigger[U]) isSet() bool { return t.in != nil }

// fire reports, once, that the moment has come. That unsets the trigger.
func (t *trigger[U]) fire() bool {
	switch {
	case t.in == nil:
		return false
	case t.in.Ready():
		t.in.Skip()
	case !t.in.Done():
		return false
	}
	t.unset()
	return true
}

func (t *trigger[U]) unset() {
	if t.in != nil {
		t.in.Cancel()
		t.in = nil
	}
}

// A holder keeps one element outside an inlet, and discards it unless it is taken or used.
type holder[T any] struct {
	value      T
	full, used bool
}

// put replaces the element.
func (h *holder[T]) put(scope *engine.Scope, v T) {
	h.discard(scope)
	h.value, h.full = v, true
}

func (h *holder[T]) take() T {
	v := h.value
	*h = holder[T]{}
	return v
}

func (h *holder[T]) discard(scope *engine.Scope) {
	lost := h.full && !h.used
	if v := h.take(); lost {
		scope.Discard(v)
	}
}

// passOnToEnd is passOn that also ends m as in does.
func passOnToEnd[T any](m *engine.Machine[T], in *engine.Inlet[T]) {
	passOn(in, &m.Outlet)
	if in.Done() && m.Live() {
		m.Close(in.Err())
	}
}

// triggered describes a stage of src that also listens to other.
func triggered(name string, src, other engine.Node, buffer int) engine.Stage {
	return engine.Stage{Name: name, Upstream: src, Others: []engine.Node{other}, Buffer: buffer}
}
