package single

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/pool"
	"github.com/millrace-go/millrace/internal/scope"
)

// A Pairing says what ZipWhen, DelayUntil and FilterWhen do with an element: it waits for the
// Node that Other makes of it, and Pair then decides.
type Pairing[T, U, R any] interface {
	Other(v T) *Node[U]
	// Pair takes the element, and that Node's value if it had one. False leaves the element out.
	Pair(v T, other U, found bool) (R, bool)
}

// A HoldKind names one of those operators, and the stage that holds its element.
type HoldKind struct {
	kind  kind
	inner string
}

// The operators that have a Pairing.
var (
	ZipWhen    = newHoldKind("ZipWhen", "ZipWhen")
	DelayUntil = newHoldKind("DelayUntil", "Hold")
	FilterWhen = newHoldKind("FilterWhen", "Hold")
)

func newHoldKind(name, inner string) *HoldKind {
	return &HoldKind{kind{name: name, on: onValue, switches: true}, inner}
}

// Name returns the name of the operator.
func (k *HoldKind) Name() string { return k.kind.name }

// Hold returns the Node that passes the value of src through pairing.
func Hold[T, U, R any, F Pairing[T, U, R]](kind *HoldKind, src *Node[T], pairing F) *Node[R] {
	b, h := allocWith[bind[T, R, *holding[T, U, R, F]], holding[T, U, R, F]](true)
	h.kind, h.pairing = kind, pairing
	b.kind, b.src, b.fn = &kind.kind, src, h
	return b.init()
}

// Holding returns a Node for one run, which passes v through pairing. If it has no value, it discards v.
func Holding[T, U, R any, F Pairing[T, U, R]](kind *HoldKind, v T, pairing F) *Node[R] {
	return (&holding[T, U, R, F]{kind: kind, pairing: pairing}).hold(v)
}

type holding[T, U, R any, F Pairing[T, U, R]] struct {
	node    Node[R]
	kind    *HoldKind
	pairing F
	other   *Node[U]

	frame frame[R]
	held  result[T]
	input result[U]
}

func (h *holding[T, U, R, F]) after(_ *scope.Scope, v T, _ error) (_ *Node[R], none R, _ error) {
	if !h.node.Claim() {
		h = &holding[T, U, R, F]{kind: h.kind, pairing: h.pairing}
	}
	return h.hold(v), none, nil
}

func (h *holding[T, U, R, F]) hold[_ lazy](v T) *Node[R] {
	h.other = h.pairing.Other(v)
	h.held.v = v
	return h.node.Init(h, h.other.Facts().Below(meta.ThroughRelays))
}

func (h *holding[T, U, R, F]) Describe() (string, meta.Node, *pool.Target) {
	return h.kind.inner, h.other, nil
}

func (h *holding[T, U, R, F]) Begin(sc *scope.Scope, k Cont[R]) Step {
	h.frame = frame[R]{sc, k}
	return h.other.Start(sc, h)
}

func (h *holding[T, U, R, F]) Resume(u U, err error) Step {
	h.input, h.other = result[U]{u, err}, nil
	return h
}

func (h *holding[T, U, R, F]) Run(Worker) Step {
	if failure := Outcome(h.input.err); failure != nil {
		return h.Fail(failure)
	}
	v := h.held.v
	r, ok := h.pairing.Pair(v, h.input.v, h.input.err == nil)
	h.held, h.input = result[T]{err: NoValue}, result[U]{err: NoValue}
	if ok {
		return h.frame.finish(r, nil)
	}
	h.frame.sc.Drop(v)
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
