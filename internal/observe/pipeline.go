package observe

import (
	"reflect"

	"github.com/millrace-go/millrace/internal/insight"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/scope"
)

// A pipeline is one subscription of a named stream.
type pipeline struct {
	*insight.Observers
	id       insight.Identity
	naming   *meta.Mark
	consumer *Gauge
}

// join is NewGauge outside a named pipeline. If n has a name, it begins one.
func join(n meta.Node, d *Description, sc *scope.Scope, here *position, element reflect.Type) (*Gauge, *scope.Scope) {
	p := &pipeline{Observers: sc.Observers()}
	if here == nil || here.unnamed != n {
		p.id, p.naming = meta.Identify(n)
	}
	if p.naming == nil {
		return nil, sc.WithNote(scope.Plain, &position{unnamed: d.Upstream})
	}

	consumer := &Gauge{pipeline: p}
	p.consumer = consumer
	for _, monitor := range p.Monitors {
		consumer.probes = append(consumer.probes, monitor.Join(p.id))
	}
	consumer.above.below = consumer
	inside, endTrace := sc.WithNote(scope.Plain, &consumer.above), func(error) {}
	if p.Tracer != nil {
		values, end := p.Tracer.Subscription(sc, p.id)
		inside.SetValues(values)
		endTrace = end
	}
	g, above := NewGauge(n, d, n.Facts(), inside, element)
	g.onEnd = func(outcome error) {
		for i, monitor := range p.Monitors {
			monitor.Leave(consumer.probes[i])
		}
		endTrace(outcome)
	}
	return g, above
}
