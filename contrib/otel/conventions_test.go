package otel_test

import (
	"context"
	"fmt"
	"io/fs"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	global "go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/baggage"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/contrib/otel"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/schedulers"
)

func collect[D metricdata.Aggregation](t *testing.T, reader sdkmetric.Reader, name string) (data D) {
	var collected metricdata.ResourceMetrics
	require.NoError(t, reader.Collect(t.Context(), &collected))
	for _, m := range collected.ScopeMetrics[0].Metrics {
		if data, ok := m.Data.(D); ok && m.Name == name {
			return data
		}
	}
	return data
}

func outcomeOf(attributes attribute.Set) string {
	outcome, _ := attributes.Value("millrace.outcome")
	if errorType, has := attributes.Value("error.type"); has {
		return outcome.AsString() + " " + errorType.AsString()
	}
	return outcome.AsString()
}

func TestOutcomesOfCalls(t *testing.T) {
	type call = func(context.Context, int) (int, error)
	// The last of eight fails, while the others wait and then return what interrupted says.
	lastFails := func(err error, interrupted func(context.Context) error) call {
		return func(ctx context.Context, i int) (int, error) {
			if i == 7 {
				time.Sleep(time.Second)
				return 0, err
			}
			<-ctx.Done()
			return 0, interrupted(ctx)
		}
	}
	hang := func(ctx context.Context, _ int) (int, error) {
		<-ctx.Done()
		return 0, ctx.Err()
	}
	inner := func(fn call, limit func(i int) time.Duration) flux.Flux[int] {
		return flux.Range(0, 8).FlatMap(func(i int) mono.Mono[int] {
			return mono.FromFunc(func(ctx context.Context) (int, error) { return fn(ctx, i) }).SubscribeOn(schedulers.BoundedElastic()).Timeout(limit(i))
		}, 8)
	}
	eight, notFound := flux.Range(0, 8), fmt.Errorf("wrapped: %w", &fs.PathError{Err: fs.ErrNotExist})
	buried := flux.DeadLetter(func(context.Context, int) (int, error) { return 0, notFound }, func(context.Context, int, error) error { return nil })
	oneOfEight := map[string]int{"failed *fs.PathError": 1, "cancelled": 7}
	oneTimeout := map[string]int{"failed timeout": 1, "cancelled": 7}
	for name, c := range map[string]struct {
		f            flux.Flux[int]
		calls        map[string]int
		subscription string
	}{
		"a skip":                 {eight.MapAsync(func(context.Context, int) (int, error) { return 0, millrace.ErrSkip }, 8), map[string]int{"skipped": 8}, "completed"},
		"a dead letter":          {eight.MapAsync(buried, 8), map[string]int{"failed *fs.PathError": 8}, "completed"},
		"a failure":              {eight.MapAsync(lastFails(notFound, context.Context.Err), 8), oneOfEight, "failed *fs.PathError"},
		"a failure as the cause": {eight.MapAsync(lastFails(notFound, context.Cause), 8).Name("stage"), oneOfEight, "failed *fs.PathError"},
		"a driver's own errors":  {eight.MapAsync(lastFails(notFound, func(context.Context) error { return fs.ErrClosed }), 8), oneOfEight, "failed *fs.PathError"},
		"an inner failure":       {inner(lastFails(notFound, context.Cause), func(int) time.Duration { return time.Hour }), oneOfEight, "failed *fs.PathError"},
		"one call's deadline":    {eight.MapAsync(lastFails(context.DeadlineExceeded, context.Cause), 8), oneTimeout, "failed timeout"},
		"one inner Timeout":      {inner(hang, func(i int) time.Duration { return time.Duration(1+i) * time.Second }), oneTimeout, "failed timeout"},
		"a Timeout below":        {eight.MapAsync(hang, 8).Timeout(time.Second), map[string]int{"failed timeout": 8}, "failed timeout"},
		"the context's deadline": {eight.MapAsync(hang, 8), map[string]int{"failed timeout": 8}, "failed timeout"},
		"a cancellation":         {eight.MapAsync(lastFails(nil, context.Cause), 8).TakeUntilOther(mono.Delay(time.Minute)), map[string]int{"completed": 1, "cancelled": 7}, "completed"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				reader := sdkmetric.NewManualReader()
				ctx, r := traced(t, otel.MeterProvider(sdkmetric.NewMeterProvider(sdkmetric.WithReader(reader))))
				ctx, cancel := context.WithTimeout(ctx, 10*time.Minute)
				defer cancel()
				_, _ = c.f.Name("p").ToSlice(ctx)
				synctest.Wait()

				spans, durations := map[string]int{}, map[string]int{}
				for _, span := range r.Ended() {
					attributes := attribute.NewSet(span.Attributes()...)
					assert.Equal(t, attributes.HasValue("error.type"), span.Status().Code == codes.Error)
					if span.Name() == "p" {
						assert.Equal(t, c.subscription, outcomeOf(attributes))
					} else {
						spans[outcomeOf(attributes)]++
					}
				}
				for _, point := range collect[metricdata.Histogram[float64]](t, reader, "millrace.call.duration").DataPoints {
					durations[outcomeOf(point.Attributes)] += int(point.Count)
				}
				assert.Equal(t, c.calls, spans)
				assert.Equal(t, c.calls, durations)
			})
		})
	}
}

func TestACounterOutlastsItsPipeline(t *testing.T) {
	deltas := sdkmetric.NewManualReader(sdkmetric.WithTemporalitySelector(sdkmetric.DeltaTemporalitySelector))
	sums := sdkmetric.NewManualReader()
	ctx, _ := traced(t, otel.MeterProvider(sdkmetric.NewMeterProvider(sdkmetric.WithReader(deltas), sdkmetric.WithReader(sums))))
	run := func(name string, n int) {
		_, err := flux.Range(0, n).Name(name).ToSlice(ctx)
		require.NoError(t, err)
	}
	elements := func(reader sdkmetric.Reader) float64 {
		for _, point := range collect[metricdata.Sum[float64]](t, reader, "millrace.pipeline.elements").DataPoints {
			if name, _ := point.Attributes.Value("millrace.pipeline"); name.AsString() == "p" {
				return point.Value
			}
		}
		return -1
	}
	run("p", 1000)
	assert.InDelta(t, 1000, elements(deltas), 0)
	run("p", 20)
	for i := range 100 {
		run(strconv.Itoa(i), 1)
	}
	run("p", 5)
	assert.InDelta(t, 25, elements(deltas), 0)
	assert.InDelta(t, 1025, elements(sums), 0)
}

func TestTheGlobalPropagatorCarriesBaggageWithoutATrace(t *testing.T) {
	global.SetTextMapPropagator(propagation.Baggage{})
	defer global.SetTextMapPropagator(propagation.NewCompositeTextMapPropagator())
	ctx, r := traced(t, otel.ElementHeaders(func(m message) map[string][]string { return m.header }))
	tenants, err := flux.Just(message{map[string][]string{"baggage": {"tenant=a"}}}).MapAsync(func(ctx context.Context, _ message) (string, error) {
		return baggage.FromContext(ctx).Member("tenant").Value(), nil
	}, 1).Name("orders").ToSlice(ctx)
	require.NoError(t, err)
	assert.Equal(t, []string{"a"}, tenants)
	assert.Equal(t, map[string]int{" > orders": 1, "orders > orders MapAsync": 1}, r.lineage())
}
