package engine

import (
	"context"
	"fmt"
	"reflect"
	"strings"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/pool"
)

// ErrCancelled is what End receives when a stream stopped because it was
// cancelled. It never reaches a subscriber.
var ErrCancelled = fmt.Errorf("millrace: subscription cancelled: %w", context.Canceled)

// IsFailure reports whether the outcome given to End is neither completion nor cancellation.
func IsFailure(outcome error) bool { return outcome != nil && !fault.IsOnly(outcome, ErrCancelled) }

// lazy marks a method that is generic only to keep users' builds fast. Go compiles
// each plain method of a generic type, and a wrapper for each plain method that it
// embeds, for every element type; a generic method, only where it is called.
type lazy interface{ struct{} }

// Subscription is the line from a stage to its upstream. Unlike a public one,
// it accepts Request(0).
type Subscription = millrace.Subscription

// An Ender receives the outcome of a stream: nil, an error, or ErrCancelled.
type Ender interface{ End(outcome error) }

type enderFunc func(outcome error)

func (f enderFunc) End(outcome error) { f(outcome) }

// A Sink is a stage as its upstream sees it. Next is a plain function because
// a method of a generic interface costs a second call for each element.
type Sink[T any] struct {
	Next  func(T) (taken bool)
	Ender Ender
}

// End ends the stage. Embedding Ender would compile two methods for every element type.
func (s Sink[T]) End[_ lazy](outcome error) { s.Ender.End(outcome) }

// Traits are facts about a Plan that the stages below it go by. Blocking and
// Accounted make them careful; the others allow short cuts, and may be left out.
type Traits uint8

const (
	// Single plans have at most one element, and end straight after it.
	Single Traits = 1 << iota
	// Inline plans signal only from within Request and Cancel.
	Inline
	// Detached plans run no callbacks within Request: they only schedule them.
	Detached
	// Blocking plans have a source that may wait, in place, for the outside world.
	Blocking
	// Accounted plans have a discard hook, so no stage below may read ahead unasked.
	Accounted
	// pinned plans signal on their home, and so must the stages below.
	pinned
	// prefetched plans have only relays that hold nothing below a PublishOn whose queue dwarfs that of a Seq.
	prefetched

	fromAnyUpstream = Blocking | Accounted
	throughRelays   = Inline | Detached | prefetched
)

// A Stage describes one step of a Plan.
type Stage struct {
	Name        string
	Upstream    Node   // the stream that it is applied to; nil for a source
	Others      []Node // further streams known at assembly
	Scheduler   *pool.Target
	Concurrency int    // how many inner streams or calls run at once; 0 if it has none
	Buffer      int    // the most elements it holds, or Collects
	Traits      Traits // in addition to those it inherits
}

// Collects is the Buffer of a stage whose job is to hold everything.
const Collects = -1

// A Node is a Plan of any element type.
type Node interface {
	Stage() Stage
	facts() facts
}

// facts is what a Plan knows of everything above it.
type facts struct {
	home   *pool.Target // the scheduler of the nearest hop
	traits Traits
}

// derive returns the facts of a stage that lets the given traits through.
func (s *Stage) derive(through Traits) facts {
	var f facts
	if s.Upstream != nil {
		f = s.Upstream.facts().below(through)
	}
	for _, other := range s.Others {
		f.traits |= other.facts().traits & fromAnyUpstream
	}
	if s.Buffer != 0 {
		f.traits &^= prefetched // its elements may be far larger
	}
	f.traits |= s.Traits
	return f
}

func (f facts) below(through Traits) facts {
	return facts{f.home, f.traits & (through | fromAnyUpstream | pinned)}
}

// A Plan is an immutable recipe for a stream. Each kind of stage embeds one and
// points it back at itself, so that a stage costs one allocation and every
// stream has the same concrete type.
type Plan[T any] struct {
	op    operator[T]
	known facts
}

type operator[T any] interface {
	attach(scope *Scope, down Sink[T]) Subscription
	describe() Stage
}

// Subscribe implements [millrace.Publisher].
func (p *Plan[T]) Subscribe(ctx context.Context, subscriber millrace.Subscriber[T]) {
	subscribe(ctx, p.orInvalid(), subscriber)
}

// Stage describes the last step of p.
func (p *Plan[T]) Stage() Stage { return p.op.describe() }

// Is reports whether p has all the given traits.
func (p *Plan[T]) Is[_ lazy](traits Traits) bool { return p.known.traits&traits == traits }

// Attach wires a subscription to p. The caller must go on to Request or Cancel.
func (p *Plan[T]) Attach[_ lazy](scope *Scope, down Sink[T]) Subscription {
	if scope.Observed() {
		return attachObserved(p, scope, down)
	}
	return p.op.attach(scope, down)
}

func (p *Plan[T]) facts() facts { return p.known }

var errNilPublisher = fmt.Errorf("%w: a publisher is nil or a zero Flux or Mono", millrace.ErrInvalidArgument)

func (p *Plan[T]) orInvalid[_ lazy]() *Plan[T] {
	if p == nil {
		return Ended[T](errNilPublisher)
	}
	return p
}

// MarkSingle records that p is Single. Unless it is so already, p must be newly
// built and not yet shared.
func MarkSingle[T any](p *Plan[T]) *Plan[T] {
	if p != nil && !p.Is(Single) {
		p.known.traits |= Single
	}
	return p
}

// A Ref is the whole content of a Flux. It is one pointer, so it fits
// in an interface without an allocation.
type Ref[T any] struct{ plan *Plan[T] }

// RefTo returns a Ref to p.
func RefTo[T any](p *Plan[T]) Ref[T] { return Ref[T]{p} }

// Deref returns the Plan of r, which is nil for a zero Ref.
func Deref[T any](r Ref[T]) *Plan[T] { return r.plan }

// PlanOf returns the Plan behind any Publisher.
func PlanOf[T any](publisher millrace.Publisher[T]) *Plan[T] {
	plan, ok := publisher.(*Plan[T])
	if !ok {
		if r, isRef := publisher.(interface{ node() Node }); isRef && isOurs(reflect.TypeOf(publisher)) {
			plan, ok = r.node().(*Plan[T])
		}
	}
	switch {
	case plan != nil:
		return plan
	case ok || publisher == nil:
		return Ended[T](errNilPublisher)
	}
	return foreign(publisher)
}

// isOurs tells a Flux, a Mono or a Group from a user's type that embeds one, and
// that may override its Subscribe.
func isOurs(t reflect.Type) bool {
	pkg := strings.TrimPrefix(t.PkgPath(), modulePath)
	return pkg == "/flux" || pkg == "/mono"
}

var modulePath = reflect.TypeFor[millrace.PanicError]().PkgPath()

// node has no type parameter in its signature, because asserting to a generic
// interface costs a table lookup.
func (r Ref[T]) node() Node { return r.plan }

// custom is a stage that is defined by a closure.
type custom[T any] struct {
	plan  Plan[T]
	stage Stage
	wire  func(*Scope, Sink[T]) Subscription
}

// Wire returns a Plan that attaches by calling wire, which must keep the
// package's protocol by itself. Prefer Relay, Sequence or Machine.
//
//go:noinline
func Wire[T any](stage Stage, wire func(scope *Scope, down Sink[T]) Subscription) *Plan[T] {
	return newCustom(stage, 0, wire)
}

func newCustom[T any](stage Stage, through Traits, wire func(*Scope, Sink[T]) Subscription) *Plan[T] {
	c := &custom[T]{stage: stage, wire: wire}
	c.plan.op, c.plan.known = c, stage.derive(through)
	return &c.plan
}

func (c *custom[T]) attach(scope *Scope, down Sink[T]) Subscription { return c.wire(scope, down) }
func (c *custom[T]) describe() Stage                                { return c.stage }

// like gives a newly built Plan the facts of the one that it stands for.
func (p *Plan[T]) like[_ lazy](original *Plan[T]) *Plan[T] {
	p.known = original.known
	return p
}
