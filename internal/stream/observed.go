package stream

import (
	"reflect"

	"github.com/millrace-go/millrace/internal/insight"
	"github.com/millrace-go/millrace/internal/observe"
	"github.com/millrace-go/millrace/internal/scope"
)

// attachObserved is Attach for a Scope that somebody watches.
func attachObserved[T any](p *Plan[T], sc *scope.Scope, down Receiver[T]) Subscription {
	var d observe.Description
	d.Stage = p.op.Describe()
	gauge, sc := observe.NewGauge(p, &d, p.facts, sc, reflect.TypeFor[T]())
	if gauge == nil {
		return p.op.Attach(sc, down)
	}
	g := &gauged{gauge: gauge, down: down.Ender}
	if op, ok := p.op.(SelfCounting[T]); ok && !gauge.Queues() && !sc.Discards() {
		g.up = op.AttachCounting(sc, &gauge.Meter, To(down.Next, g))
	} else {
		g.up = p.op.Attach(sc, To(counted(gauge, down.Next), g))
	}
	return g
}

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
