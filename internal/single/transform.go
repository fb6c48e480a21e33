package single

import (
	"context"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/pool"
	"github.com/millrace-go/millrace/internal/rule"
	"github.com/millrace-go/millrace/internal/scope"
)

// Transform returns the Node that applies fn to the value of src.
func Transform[T, R any, F rule.Element[T, R]](name string, src *Node[T], fn F) *Node[R] {
	t := &transform[T, R, F]{name: name, src: src, fn: fn}
	return t.node.Init(t, src.Facts().Below(meta.ThroughRelays))
}

type transform[T, R any, F rule.Element[T, R]] struct {
	node  Node[R]
	name  string
	src   *Node[T]
	fn    F
	apply application[T, R, F]
}

func (t *transform[T, R, F]) Describe() (string, meta.Node, *pool.Target) { return t.name, t.src, nil }

func (t *transform[T, R, F]) Begin(sc *scope.Scope, k Cont[R]) Step { return t.begin(sc, k, t.fn) }

func (t *transform[T, R, F]) begin[_ lazy](sc *scope.Scope, k Cont[R], fn F) Step {
	a := &t.apply
	if !t.node.Claim() {
		a = new(application[T, R, F])
	}
	a.fn, a.frame = fn, frame[R]{sc, k}
	return t.src.Start(sc, a)
}

// An application calls an element function with one value.
type application[T, R any, F rule.Element[T, R]] struct {
	fn    F
	frame frame[R]
	input result[T]
}

func (a *application[T, R, F]) Resume(v T, err error) Step {
	a.input = result[T]{v, err}
	return a
}

func (a *application[T, R, F]) Run(Worker) Step {
	if a.input.err != nil {
		return a.frame.fail(a.input.err)
	}
	output, err := a.fn.Apply(a.frame.sc, a.input.v)
	if err != nil {
		return a.Fail(err)
	}
	a.input = result[T]{}
	return a.frame.finish(output, nil)
}

func (a *application[T, R, F]) Fail(err error) Step {
	if v := a.input.v; a.input.err == nil {
		a.input = result[T]{err: NoValue}
		var reason millrace.DiscardReason
		reason, err = rule.Judge(a.frame.sc, err)
		a.frame.sc.DiscardAs(v, reason)
	}
	return a.frame.fail(err)
}

// A Caller makes the calls of one slot of a MapAsync, one after another, with no allocation.
type Caller[T, R any] struct {
	hop   hop
	apply application[T, R, unlessEnded[T, R]]
}

// unlessEnded spares a stream that has stopped the calls that were still queued.
type unlessEnded[T, R any] rule.TryMap[T, R]

func (fn unlessEnded[T, R]) Apply(sc *scope.Scope, v T) (none R, _ error) {
	if sc.Ended() {
		return none, sc.Interruption()
	}
	return fn(sc, v)
}

// Start returns the first step of a call of fn, on a goroutine.
func (c *Caller[T, R]) Start[_ lazy](sc *scope.Scope, fn func(context.Context, T) (R, error), input T, k Cont[R]) Step {
	c.apply.fn, c.apply.frame, c.apply.input = fn, frame[R]{sc, k}, result[T]{v: input}
	return c.hop.to(pool.Goroutines, sc, &c.apply)
}
