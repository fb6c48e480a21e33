package main

import (
	"context"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	exporter "go.opentelemetry.io/otel/exporters/prometheus"
	"go.opentelemetry.io/otel/sdk/metric"

	"github.com/millrace-go/millrace/contrib/otel"
	"github.com/millrace-go/millrace/inspect"
)

// observers show the service on a live page, and to Prometheus.
type observers struct {
	page      *inspect.Inspector
	metrics   http.Handler
	telemetry *otel.Telemetry
}

func newObservers(s *service) (*observers, error) {
	registry := prometheus.NewRegistry()
	reader, err := exporter.New(exporter.WithRegisterer(registry))
	if err != nil {
		return nil, err
	}
	telemetry, err := otel.New(otel.MeterProvider(metric.NewMeterProvider(metric.WithReader(reader))),
		otel.Schedulers(s.store.scheduler, s.calls), otel.Guards(s.guards()...))
	if err != nil {
		return nil, err
	}
	return &observers{
		page:      inspect.New(inspect.Schedulers(s.store.scheduler, s.calls), inspect.Guards(s.guards()...)),
		metrics:   promhttp.HandlerFor(registry, promhttp.HandlerOpts{}),
		telemetry: telemetry,
	}, nil
}

// watch returns a context whose named subscriptions both observers see.
func (o *observers) watch(ctx context.Context) context.Context {
	return o.telemetry.Watch(o.page.Watch(ctx))
}

// Close stops both observers.
func (o *observers) Close() error {
	o.page.Close()
	return o.telemetry.Close()
}
