package stages

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/loop"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/observe"
	"github.com/millrace-go/millrace/internal/pool"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/single"
	"github.com/millrace-go/millrace/internal/stream"
)

// ConcatMap returns the Plan that runs the stream of each element of src to its
// end before it asks for the next. It asks only while there is demand, and passes
// that demand straight to the inner stream, so nothing is read ahead.
func ConcatMap[T, R any](name string, src *stream.Plan[T], inner func(T) *stream.Plan[R]) *stream.Plan[R] {
	return concatMap(name, src, false, func(c *chain, next func(R) bool) func(T) {
		receiver := stream.To(next, (*chainInner)(c))
		return func(v T) {
			if plan := makeInner(c, inner, v); plan != nil {
				up := attachInner(c.scheduler, c.innerScope(plan.Facts()), plan, receiver)
				c.mu.Lock()
				c.beginAndUnlock(up)
			}
		}
	})
}

// ConcatMapMono is [ConcatMap] for Monos. Each is started when its value is wanted, and is
// cancelled through the Scope, so it needs no subscription.
func ConcatMapMono[T, R any](name string, src *stream.Plan[T], inner func(T) *single.Node[R]) *stream.Plan[R] {
	facts := src.Facts()
	return concatMap(name, src, true, func(c *chain, next func(R) bool) func(T) {
		call := &chainCall[R]{chain: c, next: next}
		return func(v T) {
			node := makeInner(c, inner, v)
			if node == nil {
				return
			}
			sc := c.innerScope(node.Facts())
			node = single.Inner(sc, facts, node)
			if sc.Observed() {
				if call.watch == nil {
					call.watch = new(observe.Slot)
				}
				sc = call.watch.Scope(sc, v)
			}
			single.Drive(node.Start(sc, call), single.Worker{})
		}
	})
}

// concatMap calls setup for each subscription. Its result starts the inner stream of an element.
func concatMap[T, R any](name string, src *stream.Plan[T], monos bool, setup func(c *chain, next func(R) bool) (start func(T))) *stream.Plan[R] {
	return stream.Wire(meta.Stage{Name: name, Upstream: src, Concurrency: 1, Keeps: meta.Tied | meta.Calls}, func(sc *scope.Scope, down stream.Receiver[R]) stream.Subscription {
		c := newChain(sc, src, down.Ender, monos)
		next := relayTo(&c.arbiter, down.Next)
		if send := next; c.countsLosses {
			next = func(v R) bool {
				c.atRisk.Store(false)
				return send(v)
			}
		}
		start := setup(c, next)
		c.outer = src.Attach(c.scope, stream.To(func(v T) bool {
			if c.activate() {
				start(v)
			} else {
				defer (*chainInner)(c).End(scope.ErrCancelled)
				stream.DiscardOf(sc, src.Facts().Traits, v)
			}
			return true
		}, (*chainOuter)(c)))
		return c
	})
}

// makeInner returns nil if inner has panicked, and has then failed the stream.
func makeInner[T, S any](c *chain, inner func(T) *S, v T) (made *S) {
	defer func() {
		if made == nil {
			defer (*chainInner)(c).End(fault.Panic(recover()))
			c.below.DiscardAs(v, millrace.DiscardFailed)
		}
	}()
	return inner(v)
}

// attachInner is called on scheduler, if there is one.
func attachInner[T any](scheduler *pool.Target, sc *scope.Scope, plan *stream.Plan[T], receiver stream.Receiver[T]) stream.Subscription {
	inner := DiscardUnsent(sc, plan)
	switch {
	case !plan.Is(meta.Inline):
		return loop.AttachOn(scheduler, sc, inner, receiver)
	case plan.Is(meta.Single), scheduler == sc.Scheduler(): // it is only ever asked on scheduler
		return inner.Attach(sc, receiver)
	}
	return begunInPlace{stream.AttachHop(sc, inner, receiver, scheduler)}
}

// A chainCall is the Cont of a chain's Monos, and the step that sends a result on.
type chainCall[R any] struct {
	chain *chain
	next  func(R) bool
	watch *observe.Slot
	value R
	err   error
}

func (k *chainCall[R]) Resume(v R, err error) single.Step {
	k.value, k.err = v, err
	return k
}

func (k *chainCall[R]) Run(single.Worker) single.Step {
	var v R
	c, err := k.chain, k.err
	v, k.value, k.err = k.value, v, nil
	outcome := single.Outcome(err)
	defer func() { (*chainInner)(c).End(outcome) }()
	switch {
	case err != nil:
	case c.scope.Ended():
		outcome = c.scope.Interruption()
		c.innerScope(meta.Facts{}).Discard(v)
	default:
		k.next(v)
	}
	return nil
}

// Fail is reached by a Goexit, which the chain has been told of.
func (*chainCall[R]) Fail(error) single.Step { return nil }
