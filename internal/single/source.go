package single

import (
	"cmp"
	"context"

	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/pool"
	"github.com/millrace-go/millrace/internal/scope"
)

// Just returns the Node of one value.
func Just[T any](value T) *Node[T] {
	j := &just[T]{value: value}
	j.node.needsDemand = true
	return j.node.Init(j, meta.Facts{Traits: meta.Inline | meta.Constant})
}

type just[T any] struct {
	node  Node[T]
	value T
}

func (*just[T]) Describe() (string, meta.Node, *pool.Target) { return "Just", nil, nil }

// Begin discards an unwanted value, which has often been handed over by a stage that
// counts on it coming back.
func (j *just[T]) Begin(sc *scope.Scope, k Cont[T]) Step {
	if sc.Ended() {
		return &failing{&delivery[T]{frame[T]{sc, k}, result[T]{v: j.value}}, sc.Interruption()}
	}
	return k.Resume(j.value, nil)
}

// A delivery is a result on its way to a Cont.
type delivery[T any] struct {
	frame  frame[T]
	result result[T]
}

func (d *delivery[T]) Run(Worker) Step {
	if d.frame.sc.Ended() {
		return d.Fail(d.frame.sc.Interruption())
	}
	return d.frame.finish(d.result.take())
}

func (d *delivery[T]) Fail(err error) Step { return d.frame.fail(d.result.replace(d.frame.sc, err)) }

// Ended returns the Node that fails at once with err or, if that is nil, is empty.
//
//go:noinline
func Ended[T any](err error) *Node[T] {
	e := &ended[T]{err: err}
	return e.node.Init(e, meta.Facts{Traits: meta.Inline})
}

// Missing returns the Node of an operator whose argument is nil.
func Missing[T any](operator, argument string) *Node[T] {
	return Ended[T](fault.Missing(operator, argument))
}

type ended[T any] struct {
	node Node[T]
	err  error
}

func (e *ended[T]) Describe() (string, meta.Node, *pool.Target) {
	if e.err == nil {
		return "Empty", nil, nil
	}
	return "Error", nil, nil
}

func (e *ended[T]) Begin(sc *scope.Scope, k Cont[T]) Step {
	var none T
	return k.Resume(none, cmp.Or(sc.Interruption(), e.err, NoValue))
}

// A Function is what a Mono calls for its value.
type Function[T any] interface {
	Call(ctx context.Context) (T, error)
}

// Fallible is the Function of FromFunc.
type Fallible[T any] func(context.Context) (T, error)

// Call implements Function.
func (fn Fallible[T]) Call(ctx context.Context) (T, error) { return fn(ctx) }

// spawned is the Function of Go. It differs from Fallible only in the name of its stage.
type spawned[T any] func(context.Context) (T, error)

func (fn spawned[T]) Call(ctx context.Context) (T, error) { return fn(ctx) }

// Supplier is the Function of FromSupplier.
type Supplier[T any] func() T

// Call implements Function.
func (fn Supplier[T]) Call(context.Context) (T, error) { return fn(), nil }

type runnable func(context.Context) error

func (fn runnable) Call(ctx context.Context) (struct{}, error) {
	return struct{}{}, cmp.Or(fn(ctx), NoValue)
}

// Func returns the Node of one call of fn.
func Func[T any, F Function[T]](fn F) *Node[T] {
	return new(call[T, F]).init(fn)
}

func (c *call[T, F]) init[_ lazy](fn F) *Node[T] {
	c.fn, c.node.needsDemand = fn, true
	return c.node.Init(c, meta.Facts{Traits: meta.Inline | meta.Calls | meta.Function})
}

// Runnable is [Func] for a function with no value, which therefore waits for no demand.
func Runnable(fn func(context.Context) error) *Node[struct{}] {
	node := Func[struct{}](runnable(fn))
	node.needsDemand = false
	return node
}

type call[T any, F Function[T]] struct {
	node  Node[T]
	fn    F
	frame frame[T]
}

func (c *call[T, F]) Describe() (string, meta.Node, *pool.Target) {
	switch any(c.fn).(type) {
	case spawned[T]:
		return "Go", nil, nil
	case runnable:
		return "FromRunnable", nil, nil
	case releasing:
		return "Release", nil, nil
	}
	return "FromFunc", nil, nil
}

func (c *call[T, F]) Begin(sc *scope.Scope, k Cont[T]) Step {
	if !c.node.Claim() {
		c = &call[T, F]{fn: c.fn}
	}
	c.frame = frame[T]{sc, k}
	return c
}

func (c *call[T, F]) Run(Worker) Step {
	sc := c.frame.sc
	if sc.Ended() {
		return c.frame.fail(sc.Interruption())
	}
	v, err := c.fn.Call(sc)
	switch {
	case IsEmpty(err):
		return c.frame.fail(sc.Interruption())
	case err != nil:
		_, failure := sc.Judge(err)
		return c.frame.fail(failure)
	case sc.Ended():
		return &delivery[T]{frame[T]{sc, c.frame.takeCont()}, result[T]{v: v}}
	}
	return c.frame.finish(v, nil)
}

func (c *call[T, F]) Fail(err error) Step { return c.frame.fail(err) }

func (f *frame[R]) takeCont[_ lazy]() Cont[R] {
	_, k := f.leave()
	return k
}
