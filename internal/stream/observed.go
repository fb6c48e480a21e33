package stream

import (
	"reflect"

	"github.com/millrace-go/millrace/internal/insight"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/observe"
	"github.com/millrace-go/millrace/internal/scope"
)

// attachObserved is Attach for a Scope that somebody watches.
func attachObserved[T any](p *Plan[T], sc *scope.Scope, down Receiver[T]) Subscription {
	g, sc := newGauged(p, sc, down.Ender, reflect.TypeFor[T]())
	if g == nil {
		return p.op.Attach(sc, down)
	}
	next := down.Next
	if op, ok := p.op.(SelfCounting[T]); ok && g.mayCountItself(sc) {
		g.up = op.AttachCounting(sc, &g.gauge.Meter, Receiver[T]{next, g})
	} else {
		g.up = p.op.Attach(sc, Receiver[T]{counted(g.gauge, next), g})
	}
	return g
}

// newGauged returns nil for a stage that needs no gauge.
func newGauged(n meta.Node, sc *scope.Scope, down scope.Ender, element reflect.Type) (*gauged, *scope.Scope) {
	var d observe.Description
	n.Describe(&d.Stage)
	gauge, sc := observe.NewGauge(n, &d, n.Facts(), sc, element)
	if gauge == nil {
		return nil, sc
	}
	return &gauged{gauge: gauge, down: down}, sc
}

//go:noinline
func (g *gauged) mayCountItself(sc *scope.Scope) bool { return !g.gauge.Queues() && !sc.Discards() }

// A SelfCounting stage is a list, a Map or a Filter. It is no more than one call for each
// element, so a second to count them would double its cost.
type SelfCounting[T any] interface {
	AttachCounting(sc *scope.Scope, meter *insight.Meter, down Receiver[T]) Subscription
}

func (p *mapPlan[T, R]) AttachCounting(sc *scope.Scope, meter *insight.Meter, down Receiver[R]) Subscription {
	fn, next := p.fn, down.Next
	return p.src.Attach(sc, To(func(v T) bool { return Send(meter, next, fn(v)) }, down.Ender))
}

func (p *filterPlan[T]) AttachCounting(sc *scope.Scope, meter *insight.Meter, down Receiver[T]) Subscription {
	keep, next := p.keep, down.Next
	return p.src.Attach(sc, To(func(v T) bool { return keep(v) && Send(meter, next, v) }, down.Ender))
}

// Send hands v to next, and counts it.
func Send[T any](meter *insight.Meter, next func(T) bool, v T) bool {
	meter.Send()
	taken := next(v)
	meter.Sent(taken)
	return taken
}

//go:noinline
func counted[T any](gauge *observe.Gauge, next func(T) bool) func(T) bool {
	if gauge.Queues() {
		return func(v T) bool {
			gauge.Send()
			taken := next(v)
			gauge.Sent(taken)
			return taken
		}
	}
	meter := &gauge.Meter
	return func(v T) bool { return Send(meter, next, v) }
}

type gauged struct {
	gauge *observe.Gauge
	up    Subscription
	down  scope.Ender
}

func (g *gauged) Request(n int64) {
	g.gauge.Requested(n)
	g.up.Request(n)
}

func (g *gauged) Cancel() { g.up.Cancel() }

func (g *gauged) End(outcome error) {
	g.gauge.Ended(outcome)
	g.down.End(outcome)
}
