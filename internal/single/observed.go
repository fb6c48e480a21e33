package single

import (
	"reflect"

	"github.com/millrace-go/millrace/internal/observe"
	"github.com/millrace-go/millrace/internal/scope"
)

// startObserved is Start for a Scope that somebody watches.
func startObserved[T any](n *Node[T], sc *scope.Scope, k Cont[T]) Step {
	g, sc := observe.NewGauge(n, sc, reflect.TypeFor[T]())
	if g == nil {
		return n.op.Begin(sc, k)
	}
	g.Requested(1)
	return n.op.Begin(sc, &gauged[T]{g, k})
}

type gauged[T any] struct {
	gauge *observe.Gauge
	k     Cont[T]
}

func (g *gauged[T]) Resume(v T, err error) Step {
	if err == nil {
		g.gauge.Send()
		g.gauge.Sent(true)
	}
	g.gauge.Ended(Outcome(err))
	return g.k.Resume(v, err)
}
