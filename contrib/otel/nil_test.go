package otel_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"go.opentelemetry.io/otel/propagation"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"

	"github.com/millrace-go/millrace/contrib/otel"
	"github.com/millrace-go/millrace/resilience"
	"github.com/millrace-go/millrace/schedulers"
)

func TestAnOptionNamesItsNilArgument(t *testing.T) {
	for complaint, option := range map[string]func(){
		"Schedulers: a scheduler is nil":                          func() { otel.Schedulers(nil) },
		"Schedulers: a scheduler is a nil *schedulers.Pool":       func() { otel.Schedulers((*schedulers.Pool)(nil)) },
		"Guards: a guard is a nil *resilience.Bulkhead":           func() { otel.Guards((*resilience.Bulkhead)(nil)) },
		"MeterProvider: provider is a nil *metric.MeterProvider":  func() { otel.MeterProvider((*sdkmetric.MeterProvider)(nil)) },
		"TracerProvider: provider is a nil *trace.TracerProvider": func() { otel.TracerProvider((*sdktrace.TracerProvider)(nil)) },
		"Propagator: propagator is a nil *propagation.Baggage":    func() { otel.Propagator((*propagation.Baggage)(nil)) },
	} {
		assert.PanicsWithError(t, "millrace: invalid argument: "+complaint, option)
	}
}
