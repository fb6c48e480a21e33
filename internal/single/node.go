// Package single runs Monos. Its protocol has one value and no demand.
//
// A [Node] is started with a [Cont], which it resumes exactly once. Neither call runs a
// callback. Each returns the next [Step], and [Drive] runs steps in a loop. So the
// stack stays flat however often a chain retries or recurses, and a panic is caught
// in one place.
//
// Invariants:
//   - A node is the frame of its first run, and later runs copy it. So an operator
//     costs one allocation. A frame drops its references when it ends.
//   - Cancellation goes through the Scope. A step that has to wait listens to it, and a
//     source that finds it ended fails with its cause.
//   - A value that is not passed on is discarded.
package single

import (
	"cmp"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/pool"
	"github.com/millrace-go/millrace/internal/scope"
)

// lazy marks a method that is generic only to keep users' builds fast; see package flux.
type lazy interface{ struct{} }

// NoValue is what a Cont gets in place of an error when the Mono is empty. It is never
// wrapped. A callback's millrace.ErrEmpty is a failure like any other.
var NoValue = errors.New("millrace: the Mono is empty") //nolint:errname,staticcheck // like io.EOF, it is no failure

// IsEmpty reports whether err is NoValue.
func IsEmpty(err error) bool { return err == NoValue } //nolint:errorlint // it is never wrapped

// Outcome returns the outcome of a stream that ends as a Cont was told.
func Outcome(err error) error {
	if IsEmpty(err) {
		return nil
	}
	return err
}

// A Cont is what comes after a Node.
type Cont[T any] interface {
	// Resume takes the value, or an error, or NoValue.
	Resume(v T, err error) Step
}

// A Node is an immutable recipe for at most one value. Each kind of stage embeds one
// and points it back at itself, so that every Mono has the same concrete type.
type Node[T any] struct {
	op          Operator[T]
	scheduler   *pool.Target
	traits      meta.Traits
	needsDemand bool // it does nothing before its value is wanted
	claimed     atomic.Bool
}

// An Operator is one kind of Node.
type Operator[T any] interface {
	Begin(sc *scope.Scope, k Cont[T]) Step
	describer
}

type describer interface {
	// Describe fills no meta.Stage, because a watched run asks each stage, and that is dear.
	// A stage of which there is more to say embeds Detailed.
	Describe() (name string, upstream meta.Node, scheduler *pool.Target)
}

// Detailed is embedded by an Operator that has a method Stage, which returns its meta.Stage.
type Detailed struct{}

// Describe implements Operator.
func (Detailed) Describe() (string, meta.Node, *pool.Target) { return "", nil, nil }

func describe(op describer, s *meta.Stage) {
	if s.Name, s.Upstream, s.Scheduler = op.Describe(); s.Name == "" {
		*s = op.(interface{ Stage() meta.Stage }).Stage() //nolint:errcheck // see Detailed
	}
}

// Init makes n the head of op.
func (n *Node[T]) Init[_ lazy](op Operator[T], facts meta.Facts) *Node[T] {
	n.op, n.scheduler, n.traits = op, facts.Scheduler, facts.Traits|meta.Single
	return n
}

// Claim reports whether this is the first run, which may use the node as its frame.
func (n *Node[T]) Claim[_ lazy]() bool { return !n.claimed.Load() && !n.claimed.Swap(true) }

// Operator returns the stage that n is the head of.
func (n *Node[T]) Operator[_ lazy]() Operator[T] { return n.op }

// Describe implements meta.Node.
func (n *Node[T]) Describe(s *meta.Stage) { describe(n.op, s) }

// Facts implements meta.Node.
func (n *Node[T]) Facts() meta.Facts { return meta.Facts{Scheduler: n.scheduler, Traits: n.traits} }

// Is reports whether n has all the given traits.
func (n *Node[T]) Is[_ lazy](traits meta.Traits) bool { return n.traits&traits == traits }

// Start begins a run, and returns its first step.
func (n *Node[T]) Start[_ lazy](sc *scope.Scope, k Cont[T]) Step {
	if n.needsDemand && sc.AwaitedDemand() != nil {
		return awaitDemand(sc, func(sc *scope.Scope) Step { return n.Start(sc, k) })
	}
	if sc.Observed() {
		return startObserved(n, sc, k)
	}
	return n.op.Begin(sc, k)
}

// allocWith allocates a stage and, only if it is needed, a further part in the same allocation.
func allocWith[S, P any](needed bool) (*S, *P) {
	if !needed {
		return new(S), nil
	}
	both := new(struct {
		stage S
		part  P
	})
	return &both.stage, &both.part
}

// frame is the state that most stages have while they run.
type frame[R any] struct {
	sc *scope.Scope
	k  Cont[R]
}

// leave empties the frame, and returns what it held.
func (f *frame[R]) leave[_ lazy]() (sc *scope.Scope, k Cont[R]) {
	sc, k, f.sc, f.k = f.sc, f.k, nil, nil
	return sc, k
}

func (f *frame[R]) finish[_ lazy](v R, err error) Step {
	_, k := f.leave()
	return k.Resume(v, err)
}

// fail ends the run with failure or, if that is nil, with no value.
func (f *frame[R]) fail[_ lazy](failure error) Step {
	var none R
	return f.finish(none, cmp.Or(failure, NoValue))
}

// result is what the stage above has sent, until a step takes it.
type result[T any] struct {
	v   T
	err error
}

func (r *result[T]) take[_ lazy]() (v T, err error) {
	v, err, r.v, r.err = r.v, r.err, v, nil
	return v, err
}

// replace gives r up for the sake of verdict, and returns the error to pass on.
func (r *result[T]) replace[_ lazy](sc *scope.Scope, verdict error) error {
	v, err := r.v, r.err
	*r = result[T]{err: NoValue}
	if err == nil {
		sc.Discard(v)
	}
	return sc.Settle(verdict, Outcome(err))
}

// A Ref is how a Mono holds its Node. It is one pointer, so it fits in an
// interface without an allocation.
type Ref[T any] struct{ node *Node[T] }

// RefTo returns a Ref to n.
func RefTo[T any](n *Node[T]) Ref[T] { return Ref[T]{n} }

// ErrNilPublisher is the error of a stream that was never built.
var ErrNilPublisher = fmt.Errorf("%w: a publisher is nil or a zero Flux or Mono", millrace.ErrInvalidArgument)

// Deref returns the Node of r. That of a zero Ref fails.
func Deref[T any](r Ref[T]) *Node[T] {
	if r.node == nil {
		return Ended[T](ErrNilPublisher)
	}
	return r.node
}

func (r Ref[T]) typed() *Node[T] { return Deref(r) }

// untyped has no type parameter in its signature, because asserting to a generic
// interface costs a table lookup.
func (r Ref[T]) untyped() meta.Node { return Deref(r) }

// Of returns the Node of a value that embeds a Ref, or nil.
func Of[T any](publisher any) *Node[T] {
	if r, ok := publisher.(interface{ untyped() meta.Node }); ok {
		node, _ := r.untyped().(*Node[T])
		return node
	}
	return nil
}
