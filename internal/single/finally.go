package single

import (
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/pool"
	"github.com/millrace-go/millrace/internal/scope"
)

// Finally returns the Node that calls fn once it has passed on the end of src.
func Finally[T any](name string, src *Node[T], fn Finalizer) *Node[T] {
	f := &finally[T]{name: name, src: src, fn: fn}
	return f.node.Init(f, src.Facts().Below(meta.ThroughRelays))
}

// A Finalizer is told the outcome or, if the run was cancelled, why.
type Finalizer interface {
	finalize(outcome error, cancelled bool)
}

// Always is the Finalizer of DoFinally.
type Always func(outcome error)

func (fn Always) finalize(outcome error, _ bool) { fn(outcome) }

// UnlessCancelled is the Finalizer of DoAfterTerminate.
type UnlessCancelled func()

func (fn UnlessCancelled) finalize(_ error, cancelled bool) {
	if !cancelled {
		fn()
	}
}

type finally[T any] struct {
	node Node[T]
	name string
	src  *Node[T]
	fn   Finalizer

	frame  frame[T]
	result result[T]
	rest   Step
}

func (f *finally[T]) Describe() (string, meta.Node, *pool.Target) { return f.name, f.src, nil }

func (f *finally[T]) Begin(sc *scope.Scope, k Cont[T]) Step {
	if !f.node.Claim() {
		f = &finally[T]{src: f.src, fn: f.fn}
	}
	f.frame = frame[T]{sc, k}
	return f.src.Start(sc, f)
}

func (f *finally[T]) Resume(v T, err error) Step {
	f.result = result[T]{v, err}
	return f
}

func (f *finally[T]) Run(Worker) Step {
	sc, k := f.frame.leave()
	v, err := f.result.take()
	outcome, cancelled := Outcome(err), sc.Ended()
	if cancelled {
		outcome = sc.WhyCancelled()
	}
	sc.Hold()
	func() {
		defer sc.Release()
		defer fault.Guard(func() { f.fn.finalize(outcome, cancelled) }, sc.Report)
		f.rest = driveUntilRestart(k.Resume(v, err))
	}()
	return f.Fail(nil)
}

func (f *finally[T]) Fail(error) (rest Step) {
	rest, f.rest = f.rest, nil
	return rest
}

// driveUntilRestart stops once a stage below has begun a further Node, so that a
// chain that retries or recurses does not nest.
func driveUntilRestart(step Step) Step {
	restarted := false
	return DriveUntil(step, func(next Step) (stop bool) {
		stage, ok := next.(interface{ restarts() bool })
		stop, restarted = restarted, ok && stage.restarts()
		return stop
	})
}
