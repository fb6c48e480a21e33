package otel

import (
	"context"
	"errors"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
)

// A reading reports one figure of an S.
type reading[S any] func(to sink, subject S, attributes attribute.Set)

type readings[S any] []reading[S]

func (rs readings[S]) report(to sink, subject S, attributes ...attribute.KeyValue) {
	set := attribute.NewSet(attributes...)
	for _, read := range rs {
		read(to, subject, set)
	}
}

// A sink is where readings go.
type sink struct {
	ctx      context.Context
	observer metric.Observer // nil outside a collection
	counted  totals
}

// totals are the figures that counters were last given.
type totals map[series]float64

type series struct {
	name       string
	attributes attribute.Distinct
}

// instruments makes them, and keeps what has to be registered or reported.
type instruments struct {
	meter  metric.Meter
	gauges []metric.Observable
	err    error
}

func (in *instruments) gauge[S any, N int | int64](name, description string, read func(S) N) reading[S] {
	gauge, err := in.meter.Float64ObservableGauge("millrace."+name, metric.WithDescription(description))
	in.gauges, in.err = append(in.gauges, gauge), errors.Join(in.err, err)
	return func(to sink, subject S, attributes attribute.Set) {
		if to.observer != nil {
			to.observer.ObserveFloat64(gauge, float64(read(subject)), metric.WithAttributeSet(attributes))
		}
	}
}

// counter adds what a total has grown by. Observing the total would make the counter go
// down when a pipeline is forgotten and starts again, or a new scheduler takes an old name.
func (in *instruments) counter[S any, N int64 | float64](name, unit, description string, read func(S) N) reading[S] {
	counter, err := in.meter.Float64Counter("millrace."+name, metric.WithUnit(unit), metric.WithDescription(description))
	in.err = errors.Join(in.err, err)
	return func(to sink, subject S, attributes attribute.Set) {
		key, total := series{name, attributes.Equivalent()}, float64(read(subject))
		counter.Add(to.ctx, max(0, total-to.counted[key]), metric.WithAttributeSet(attributes))
		to.counted[key] = total
	}
}
