package stream

import (
	"context"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/single"
)

// lazy marks a method that is generic only to keep users' builds fast. Go compiles
// each plain method of a generic type, and a wrapper for each plain method that it
// embeds, for every element type; a generic method, only where it is called.
type lazy interface{ struct{} }

// Subscription leads from a stage to its upstream. Unlike a public one,
// it accepts Request(0).
type Subscription = millrace.Subscription

// A Receiver is a stage as its upstream sees it. Next is a plain function because
// a method of a generic interface costs a second call for each element.
type Receiver[T any] struct {
	Next  func(T) (taken bool)
	Ender scope.Ender
}

// To returns the Receiver with the given parts.
func To[T any](next func(T) bool, end scope.Ender) Receiver[T] { return Receiver[T]{next, end} }

// End ends the stage. Embedding Ender would compile two methods for every element type.
func (r Receiver[T]) End[_ lazy](outcome error) { r.Ender.End(outcome) }

// A Plan is an immutable recipe for a stream. Each kind of stage embeds one and
// points it back at itself, so that a stage costs one allocation and every
// stream has the same concrete type.
type Plan[T any] struct {
	op    Operator[T]
	facts meta.Facts
}

// An Operator is one kind of Plan.
type Operator[T any] interface {
	Attach(sc *scope.Scope, down Receiver[T]) Subscription
	Describe(s *meta.Stage)
}

// Init makes p the head of op.
func (p *Plan[T]) Init[_ lazy](op Operator[T], facts meta.Facts) *Plan[T] {
	p.op, p.facts = op, withStreams(facts, (*T)(nil))
	return p
}

// withStreams adds the trait Streams where a stage such as Defer hides whether the elements are groups.
func withStreams(facts meta.Facts, elementPointer any) meta.Facts {
	if facts.MayLose() && facts.Traits&(meta.Single|meta.Streams) == 0 && isFlux(elementPointer) {
		facts.Traits |= meta.Streams
	}
	return facts
}

// Operator returns the stage that p is the head of.
func (p *Plan[T]) Operator[_ lazy]() Operator[T] { return p.op }

// WithFacts replaces the facts of a newly built Plan.
//
//go:noinline
func (p *Plan[T]) WithFacts[_ lazy](facts meta.Facts) *Plan[T] { return p.Init(p.op, facts) }

// Subscribe implements [millrace.Publisher].
func (p *Plan[T]) Subscribe(ctx context.Context, subscriber millrace.Subscriber[T]) {
	if p == nil {
		p = Failed[T](single.ErrNilPublisher)
	}
	subscribe(ctx, p, subscriber)
}

// Describe implements meta.Node.
func (p *Plan[T]) Describe(s *meta.Stage) { p.op.Describe(s) }

// Facts implements meta.Node.
func (p *Plan[T]) Facts() meta.Facts { return p.facts }

// Is reports whether p has all the given traits.
func (p *Plan[T]) Is[_ lazy](traits meta.Traits) bool { return p.facts.Is(traits) }

// Attach wires a subscription to p. The caller must go on to Request or Cancel.
func (p *Plan[T]) Attach[_ lazy](sc *scope.Scope, down Receiver[T]) Subscription {
	if sc.Depth() > deepestStack {
		return attachOnNewStack(p, sc, down)
	}
	if sc.Observed() {
		return attachObserved(p, sc, down)
	}
	return p.op.Attach(sc, down)
}

// MarkSingle records that p is Single. Unless it is so already, p must be newly
// built and not yet shared.
func MarkSingle[T any](p *Plan[T]) *Plan[T] {
	if !p.Is(meta.Single) {
		p.facts.Traits |= meta.Single
	}
	return p
}

// custom is a stage that is defined by a closure.
type custom[T any] struct {
	plan  Plan[T]
	stage meta.Stage
	wire  func(*scope.Scope, Receiver[T]) Subscription
}

// Wire returns a Plan that attaches by calling wire, which must keep the package's
// protocol by itself. Prefer a relay, a sequence or a machine.
//
//go:noinline
func Wire[T any](stage meta.Stage, wire func(sc *scope.Scope, down Receiver[T]) Subscription) *Plan[T] {
	c := &custom[T]{stage: stage, wire: wire}
	return c.plan.Init(c, stage.Derive(0))
}

func (c *custom[T]) Attach(sc *scope.Scope, down Receiver[T]) Subscription { return c.wire(sc, down) }
func (c *custom[T]) Describe(s *meta.Stage)                                { *s = c.stage }
