package single

import (
	"reflect"

	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/observe"
	"github.com/millrace-go/millrace/internal/scope"
)

// startObserved is Start for a Scope that somebody watches.
func startObserved[T any](n *Node[T], sc *scope.Scope, k Cont[T]) Step {
	name, upstream, scheduler := n.op.Describe()
	gauge, above := observe.LastGauge(n, name, upstream, scheduler, n.Facts(), sc)
	if gauge == nil {
		gauge, above = newGauge(n, n.op, sc, reflect.TypeFor[T]())
	}
	if gauge == nil {
		return n.op.Begin(above, k)
	}
	g, _ := gauge.Cont.(*gauged[T])
	if g == nil {
		g = &gauged[T]{gauge: gauge}
		gauge.Cont = g
	}
	g.k = k
	gauge.Started()
	return n.op.Begin(above, g)
}

func newGauge(n meta.Node, op describer, sc *scope.Scope, element reflect.Type) (*observe.Gauge, *scope.Scope) {
	var d observe.Description
	describe(op, &d.Stage)
	return observe.NewGauge(n, &d, n.Facts(), sc, element)
}

type gauged[T any] struct {
	gauge *observe.Gauge
	k     Cont[T]
}

func (g *gauged[T]) Resume(v T, err error) Step {
	k := g.k
	g.k = nil
	if err == nil {
		g.gauge.Send()
	}
	g.gauge.Ended(Outcome(err))
	return k.Resume(v, err)
}
