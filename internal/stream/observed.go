package stream

import (
	"reflect"

	"github.com/millrace-go/millrace/internal/observe"
	"github.com/millrace-go/millrace/internal/scope"
)

// attachObserved is Attach for a Scope that somebody watches.
func attachObserved[T any](p *Plan[T], sc *scope.Scope, down Receiver[T]) Subscription {
	gauge, sc := observe.NewGauge(p, sc, reflect.TypeFor[T]())
	if gauge == nil {
		return p.op.Attach(sc, down)
	}
	g, next := &gauged{gauge: gauge, down: down.Ender}, down.Next
	g.up = p.op.Attach(sc, To(func(v T) bool {
		gauge.Send()
		taken := next(v)
		gauge.Sent(taken)
		return taken
	}, g))
	return g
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
