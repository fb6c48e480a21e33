package single

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/pool"
	"github.com/millrace-go/millrace/internal/rule"
	"github.com/millrace-go/millrace/internal/scope"
)

// Holding returns a Node for one run, which keeps v until other has ended, and then has
// what fn makes of the two. If it has no value, it discards v.
func Holding[T, U, R any, F rule.Pairing[T, U, R]](name string, v T, other *Node[U], fn F) *Node[R] {
	h := &holding[T, U, R, F]{name: name, other: other, fn: fn, held: result[T]{v: v}}
	return h.node.Init(h, other.Facts().Below(meta.ThroughRelays))
}

type holding[T, U, R any, F rule.Pairing[T, U, R]] struct {
	node  Node[R]
	name  string
	other *Node[U]
	fn    F

	frame frame[R]
	held  result[T]
	input result[U]
}

func (h *holding[T, U, R, F]) Describe() (string, meta.Node, *pool.Target) {
	return h.name, h.other, nil
}

func (h *holding[T, U, R, F]) Begin(sc *scope.Scope, k Cont[R]) Step {
	h.frame = frame[R]{sc, k}
	return h.other.Start(sc, h)
}

func (h *holding[T, U, R, F]) Resume(u U, err error) Step {
	h.input = result[U]{u, err}
	return h
}

func (h *holding[T, U, R, F]) Run(Worker) Step {
	if failure := Outcome(h.input.err); failure != nil {
		return h.Fail(failure)
	}
	if r, ok := h.fn.Pair(h.held.v, h.input.v, h.input.err == nil); ok {
		return h.frame.finish(r, nil)
	}
	h.held.err, h.input.err = NoValue, NoValue
	h.frame.sc.Drop(h.held.v)
	return h.frame.fail(nil)
}

func (h *holding[T, U, R, F]) Fail(err error) Step {
	sc := h.frame.sc
	if h.input.err == nil {
		h.input.err = NoValue
		sc.DiscardAs(h.input.v, millrace.DiscardFailed)
	}
	if h.held.err == nil && !sc.Ended() { // it is the element that has failed, and no loss beside it
		h.held.err = NoValue
		sc.DiscardAs(h.held.v, millrace.DiscardFailed)
	}
	return h.frame.fail(h.held.replace(sc, err))
}
