package operators

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/loop"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/scope"
)

// A trigger is a stream of which only the moment matters: that of its first
// element, or of its completion. Its error fails the stage. The zero value is unset.
type trigger[U any] struct{ in *loop.Inlet[U] }

func openTrigger[U any](lp *loop.Loop, src millrace.Publisher[U]) trigger[U] {
	in := lp.Open(src, 0)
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
func (h *holder[T]) put(sc *scope.Scope, v T) {
	h.discardAs(sc, millrace.DiscardFiltered)
	h.value, h.full = v, true
}

func (h *holder[T]) take() T {
	v := h.value
	*h = holder[T]{}
	return v
}

func (h *holder[T]) discard(sc *scope.Scope) { h.discardAs(sc, millrace.DiscardCancelled) }

func (h *holder[T]) discardAs(sc *scope.Scope, reason millrace.DiscardReason) {
	lost := h.full && !h.used
	if v := h.take(); lost {
		sc.DiscardAs(v, reason)
	}
}

// passOnToEnd is passOn that also ends m as in does.
func passOnToEnd[T any](m *loop.Machine[T], in *loop.Inlet[T]) {
	passOn(in, &m.Outlet)
	if in.Done() && m.Live() {
		m.Close(in.Err())
	}
}

// triggered describes a stage of src that also listens to other.
func triggered(name string, src, other meta.Node, buffer int) meta.Stage {
	return meta.Stage{Name: name, Upstream: src, Others: []meta.Node{other}, Buffer: buffer}
}
