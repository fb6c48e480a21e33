package otel

import (
	"context"
	"fmt"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/insight"
	"github.com/millrace-go/millrace/internal/observe"
	"github.com/millrace-go/millrace/resilience"
)

const scopeName = "github.com/millrace-go/millrace/contrib/otel"

// A Telemetry turns watched subscriptions into metrics and spans. It starts no
// goroutine: gauges are read when the SDK collects.
type Telemetry struct {
	monitor      insight.Monitor
	tracer       *tracer
	registration metric.Registration
}

type config struct {
	meters     metric.MeterProvider
	tracers    trace.TracerProvider
	propagator propagation.TextMapPropagator
	schedulers []insight.Scheduler
	guards     []resilience.Guard
	headers    []func(element any) map[string][]string
}

// An Option adjusts [New]. One that is given nil panics with millrace.ErrInvalidArgument.
type Option struct{ apply func(*config) }

// MeterProvider replaces the global one.
func MeterProvider(provider metric.MeterProvider) Option {
	fault.Check("MeterProvider").NotNil("provider", provider).Must()
	return Option{func(c *config) { c.meters = provider }}
}

// TracerProvider replaces the global one.
func TracerProvider(provider trace.TracerProvider) Option {
	fault.Check("TracerProvider").NotNil("provider", provider).Must()
	return Option{func(c *config) { c.tracers = provider }}
}

// A Scheduler is anything with the Stats method of those in package schedulers.
type Scheduler = insight.Scheduler

// Schedulers reports on the given ones. Those that a watched pipeline runs on are
// reported anyway, unless they come from schedulers.FromExecutor or are your own.
func Schedulers(schedulers ...Scheduler) Option {
	for _, scheduler := range schedulers {
		fault.Check("Schedulers").NotNil("a scheduler", scheduler).Must()
	}
	return Option{func(c *config) { c.schedulers = append(c.schedulers, schedulers...) }}
}

// Guards reports on the given bulkheads, rate limits and breakers. Those that a
// watched pipeline has gone through are reported anyway.
func Guards(guards ...resilience.Guard) Option {
	for _, guard := range guards {
		fault.Check("Guards").NotNil("a guard", guard).Must()
	}
	return Option{func(c *config) { c.guards = append(c.guards, guards...) }}
}

// ElementHeaders lets elements of type T, such as messages, carry a trace of their
// own. If the headers of one name a span, its call continues that trace, with a link
// to the subscription's. Their baggage reaches the call in any case. Keys are not
// case-sensitive. Give the option once for each type.
func ElementHeaders[T any](headers func(element T) map[string][]string) Option {
	fault.Check("ElementHeaders").Given("headers", headers != nil).Must()
	return Option{func(c *config) {
		c.headers = append(c.headers, func(element any) map[string][]string {
			if typed, ok := element.(T); ok {
				return headers(typed)
			}
			return nil
		})
	}}
}

// Propagator replaces the global one, which reads [ElementHeaders].
func Propagator(propagator propagation.TextMapPropagator) Option {
	fault.Check("Propagator").NotNil("propagator", propagator).Must()
	return Option{func(c *config) { c.propagator = propagator }}
}

// New registers the instruments. It fails if the MeterProvider refuses one.
func New(options ...Option) (*Telemetry, error) {
	c := &config{meters: otel.GetMeterProvider(), tracers: otel.GetTracerProvider(), propagator: otel.GetTextMapPropagator()}
	for _, option := range options {
		option.apply(c)
	}
	t, meter := new(Telemetry), c.meters.Meter(scopeName)
	var err error
	if t.tracer, err = newTracer(c, meter); err == nil {
		t.registration, err = registerMetrics(c, meter, &t.monitor)
	}
	if err != nil {
		return nil, fmt.Errorf("millrace: registering instruments: %w", err)
	}
	return t, nil
}

// Watch returns a context whose named subscriptions are reported.
func (t *Telemetry) Watch(ctx context.Context) context.Context {
	return observe.With(ctx, &t.monitor, t.tracer)
}

// Close stops the collection of gauges and counters. Spans and durations go on
// for as long as a watched context is used.
func (t *Telemetry) Close() error { return t.registration.Unregister() }
