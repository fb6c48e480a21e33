package single

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/pool"
	"github.com/millrace-go/millrace/internal/scope"
)

// Callback returns the Node that calls start, and ends with the first call of done.
func Callback[T any](start func(ctx context.Context, done func(T, error))) *Node[T] {
	c := &callback[T]{start: start}
	c.node.needsDemand = true
	return c.node.Init(c, meta.Facts{})
}

type callback[T any] struct {
	node  Node[T]
	start func(context.Context, func(T, error))
}

func (*callback[T]) Describe() (string, meta.Node, *pool.Target) { return "Create", nil, nil }

// Begin does not use the node as the frame, since done may be called long after the end.
func (c *callback[T]) Begin(sc *scope.Scope, k Cont[T]) Step {
	r := &callbackRun[T]{start: c.start}
	r.end.frame, r.listener.Owner = frame[T]{sc, k}, r
	r.scope.Extend(sc, scope.Stoppable)
	return r
}

// A callbackRun ends once start has returned, and done, an interruption or a panic has settled it.
type callbackRun[T any] struct {
	start    func(context.Context, func(T, error))
	scope    scope.Scope
	listener scope.Listener
	end      delivery[T]
	panicked error
	settled  atomic.Bool
	halfDone atomic.Bool
}

func (r *callbackRun[T]) Run(Worker) Step {
	if !r.scope.Listen(&r.listener) {
		return r.end.frame.fail(r.scope.Interruption())
	}
	r.start(&r.scope, r.done)
	return r.finishHalf()
}

func (r *callbackRun[T]) Fail(err error) Step {
	r.panicked = err
	r.Interrupt()
	return r.finishHalf()
}

func (r *callbackRun[T]) done(v T, err error) {
	if errors.Is(err, millrace.ErrEmpty) || errors.Is(err, millrace.ErrSkip) {
		err = NoValue
	}
	answer := result[T]{v, err}
	if r.settled.Swap(true) {
		r.scope.Report(answer.replace(&r.scope, nil))
		return
	}
	r.end.result = answer
	if end := r.finishHalf(); end != nil {
		pool.GrowStackToStart() // the caller is often a new goroutine, and the stages below run on it
		Drive(onScheduler(r.scope.Scheduler(), r.end.frame.sc, end), Worker{})
	}
}

func (r *callbackRun[T]) Interrupt() {
	if !r.settled.Swap(true) {
		r.end.result.err = NoValue
		Drive(r.finishHalf(), Worker{})
	}
}

// finishHalf returns the end to the second of its two callers.
func (r *callbackRun[T]) finishHalf[_ lazy]() Step {
	if !r.halfDone.Swap(true) {
		return nil
	}
	return (*callbackEnd[T])(r)
}

type callbackEnd[T any] callbackRun[T]

func (e *callbackEnd[T]) Run(Worker) Step { return e.Fail(nil) }

func (e *callbackEnd[T]) Fail(err error) Step {
	e.listener.Remove()
	err = cmp.Or(e.panicked, err)
	e.scope.Stop(cmp.Or(err, Outcome(e.end.result.err)))
	if err != nil {
		return &failing{&e.end, err}
	}
	return &e.end
}
