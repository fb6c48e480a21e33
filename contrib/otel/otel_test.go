package otel_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/baggage"
	"go.opentelemetry.io/otel/codes"
	exporter "go.opentelemetry.io/otel/exporters/prometheus"
	"go.opentelemetry.io/otel/propagation"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"
	"go.uber.org/goleak"

	"github.com/millrace-go/millrace"
	streamctx "github.com/millrace-go/millrace/context"
	"github.com/millrace-go/millrace/contrib/otel"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/inspect"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/resilience"
	"github.com/millrace-go/millrace/schedulers"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type message struct{ header map[string][]string }

func Example() {
	spans := tracetest.NewSpanRecorder()
	provider := sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans))
	handle := func(context.Context, message) (bool, error) { return true, nil }

	telemetry, err := otel.New(
		otel.TracerProvider(provider),
		otel.ElementHeaders(func(m message) map[string][]string { return m.header }))
	if err != nil {
		panic(err)
	}
	defer telemetry.Close()

	ctx := telemetry.Watch(context.Background())
	_, err = flux.Just(message{}).MapAsync(handle, 8).Name("handle").Name("orders").ToSlice(ctx)

	for _, span := range spans.Ended() {
		fmt.Println(span.Name())
	}
	fmt.Println(err)
	// Output:
	// orders handle
	// orders
	// <nil>
}

type traces struct {
	*tracetest.SpanRecorder
	trace.Tracer
}

func traced(t *testing.T, options ...otel.Option) (context.Context, traces) {
	recorder := tracetest.NewSpanRecorder()
	provider := sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(recorder))
	telemetry, err := otel.New(append(options, otel.TracerProvider(provider))...)
	require.NoError(t, err)
	t.Cleanup(func() {
		assert.Len(t, recorder.Ended(), len(recorder.Started()), "every span ends")
		assert.NoError(t, telemetry.Close())
	})
	return telemetry.Watch(t.Context()), traces{recorder, provider.Tracer("test")}
}

// lineage counts the spans by "parent > child".
func (r traces) lineage() map[string]int {
	names, counts := map[trace.SpanID]string{}, map[string]int{}
	for _, span := range r.Ended() {
		names[span.SpanContext().SpanID()] = span.Name()
	}
	for _, span := range r.Ended() {
		counts[names[span.Parent().SpanID()]+" > "+span.Name()]++
	}
	return counts
}

func (r traces) work(name string) func(context.Context, int) (int, error) {
	return func(ctx context.Context, i int) (int, error) {
		_, span := r.Start(ctx, name)
		span.End()
		return i, nil
	}
}

func TestSpansHaveTheRightParentAcrossHops(t *testing.T) {
	ctx, r := traced(t)
	ctx, request := r.Start(ctx, "request")
	_, err := flux.Range(0, 20).SubscribeOn(schedulers.Single()).
		FlatMap(func(i int) mono.Mono[int] {
			return mono.Just(i).TryMap(r.work("query")).SubscribeOn(schedulers.BoundedElastic()).Timeout(time.Hour).Retry(1)
		}, 4).Name("load").
		PublishOn(schedulers.Parallel()).TryMap(r.work("render")).
		MapAsync(r.work("post"), 4).
		MapAsyncByKey(func(i int) int { return i % 3 }, r.work("save"), 4).
		Name("orders").ToSlice(ctx)
	request.End()
	require.NoError(t, err)
	assert.Equal(t, map[string]int{
		" > request": 1, "request > orders": 1, "orders > render": 20,
		"orders > orders load": 20, "orders load > query": 20,
		"orders > orders MapAsync": 20, "orders MapAsync > post": 20,
		"orders > orders MapAsyncByKey": 20, "orders MapAsyncByKey > save": 20,
	}, r.lineage())
}

func TestAnElementCarriesItsOwnTrace(t *testing.T) {
	const traceID = "0af7651916cd43dd8448eb211c80319c"
	messages := flux.Just(message{map[string][]string{"Traceparent": {"00-" + traceID + "-b7ad6b7169203331-01"}}},
		message{map[string][]string{"traceparent": {"garbled"}}}, message{})
	seen := func(ctx context.Context, _ message) (string, error) {
		return trace.SpanContextFromContext(ctx).TraceID().String(), nil
	}
	for name, f := range map[string]flux.Flux[string]{
		"MapAsync": messages.MapAsync(seen, 1),
		"FlatMap": messages.FlatMap(func(m message) mono.Mono[string] {
			return mono.Just(m).TryMap(seen).SubscribeOn(schedulers.BoundedElastic())
		}, 1),
	} {
		t.Run(name, func(t *testing.T) {
			ctx, r := traced(t, otel.ElementHeaders(func(m message) map[string][]string { return m.header }), otel.Propagator(propagation.TraceContext{}))
			ids, err := f.Name("orders").ToSlice(ctx)
			require.NoError(t, err)
			carried, subscription := r.Ended()[0], r.Ended()[3].SpanContext()
			assert.Equal(t, []string{traceID, subscription.TraceID().String(), subscription.TraceID().String()}, ids)
			assert.Equal(t, "b7ad6b7169203331", carried.Parent().SpanID().String())
			assert.Equal(t, subscription, carried.Links()[0].SpanContext)
		})
	}
}

func TestACallGetsBaggageFromEveryPartOfTheHeader(t *testing.T) {
	ctx, _ := traced(t, otel.ElementHeaders(func(m message) map[string][]string { return m.header }),
		otel.Propagator(propagation.NewCompositeTextMapPropagator(propagation.TraceContext{}, propagation.Baggage{})))
	m := message{header: map[string][]string{
		"traceparent": {"00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"}, "Baggage": {"tenant=a", "region=b"},
	}}
	members, err := flux.Just(m).MapAsync(func(ctx context.Context, _ message) (int, error) {
		return baggage.FromContext(ctx).Len(), nil
	}, 1).Name("orders").ToSlice(ctx)
	require.NoError(t, err)
	assert.Equal(t, []int{2}, members)
}

func TestSpansTellTheOutcome(t *testing.T) {
	for name, c := range map[string]struct {
		f       flux.Flux[int]
		outcome string
		code    codes.Code
	}{
		"error":  {flux.Just(1).MapAsync(func(context.Context, int) (int, error) { return 0, io.EOF }, 1), "failed", codes.Error},
		"panic":  {flux.Just(1).MapAsync(func(context.Context, int) (int, error) { panic("planned") }, 1), "failed", codes.Error},
		"cancel": {flux.Just(1).FlatMap(func(int) flux.Flux[int] { return flux.Range(0, 1000) }, 1).Take(1), "cancelled", codes.Unset},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, r := traced(t)
			_, _ = c.f.Name("p").ToSlice(ctx)
			require.Len(t, r.Ended(), 2)
			for _, span := range r.Ended() {
				if span.Name() != "p" {
					assert.Contains(t, span.Attributes(), attribute.String("millrace.outcome", c.outcome))
				}
				assert.Equal(t, c.code, span.Status().Code)
			}
		})
	}
}

func TestAPanicInElementHeadersCostsOnlyTheSpan(t *testing.T) {
	ctx, _ := traced(t, otel.ElementHeaders(func(int) map[string][]string { panic("planned") }))
	var dropped error
	ctx = streamctx.WithDroppedErrorHook(ctx, func(_ context.Context, err error) { dropped = err })
	got, err := flux.Just(1).FlatMap(mono.Just[int], 1).Name("p").ToSlice(ctx)
	require.NoError(t, err)
	assert.Equal(t, []int{1}, got)
	assert.ErrorAs(t, dropped, new(*millrace.PanicError))
}

func TestPrometheusScrapesAStallBesideThePage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		registry := prometheus.NewRegistry()
		reader, err := exporter.New(exporter.WithRegisterer(registry), exporter.WithoutScopeInfo())
		require.NoError(t, err)
		scrape := func() string {
			response := httptest.NewRecorder()
			promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/metrics", nil))
			require.Equal(t, http.StatusOK, response.Code, response.Body)
			return regexp.MustCompile(`millrace_|,millrace_stage_id="\d+"`).ReplaceAllString(response.Body.String(), "")
		}
		db, payments := schedulers.NewPerTask("db", 2, 10), resilience.NewBulkhead("payments", 3, time.Hour)
		telemetry, err := otel.New(otel.MeterProvider(sdkmetric.NewMeterProvider(sdkmetric.WithReader(reader))), otel.Guards(payments))
		require.NoError(t, err)
		inspector := inspect.New()
		defer inspector.Close()

		slow := mono.FromFunc(func(context.Context) (int, error) { time.Sleep(time.Minute); return 1, nil })
		flux.Range(0, 10).FlatMap(func(int) mono.Mono[int] { return slow.SubscribeOn(db).Guard(payments) }, 8).
			Name("orders").Tag("region", "eu").SubscribeFunc(inspector.Watch(telemetry.Watch(t.Context())), nil, nil, nil)

		time.Sleep(10 * time.Second)
		for _, line := range []string{
			`pipeline_active{pipeline="orders",region="eu"} 1`,
			`pipeline_bottleneck{pipeline="orders",reason="waiting for a permit",stage="Guard",region="eu"} 1`,
			`stage_in_flight{pipeline="orders",stage="FlatMap",region="eu"} 8`,
			`stage_demand{pipeline="orders",stage="FlatMap",region="eu"} -1`,
			`scheduler_running{scheduler="db"} 2`, `scheduler_queued{scheduler="db"} 1`,
			`guard_waiting{guard="payments",guard_kind="bulkhead"} 5`,
		} {
			assert.Contains(t, scrape(), line+"\n")
		}
		assert.Equal(t, inspect.WaitingForPermit, inspector.Report().Pipelines[0].Bottleneck.Reason)

		_, err = mono.Just(1).Name("a\"\n\xff").Block(telemetry.Watch(t.Context()))
		require.NoError(t, err)
		time.Sleep(5 * time.Minute)
		for _, line := range []string{
			`pipeline_elements_total{pipeline="a\"\n` + "\ufffd" + `"} 1`,
			`pipeline_elements_total{pipeline="orders",region="eu"} 10`,
			`call_duration_seconds_count{outcome="completed",pipeline="orders",stage="FlatMap",region="eu"} 10`,
			`subscription_duration_seconds_sum{outcome="completed",pipeline="orders",region="eu"} 300`,
			`scheduler_completed_total{scheduler="db"} 10`,
			`guard_admitted_total{guard="payments",guard_kind="bulkhead"} 10`,
		} {
			assert.Contains(t, scrape(), line+"\n")
		}
		assert.NotContains(t, scrape(), "pipeline_bottleneck")
		require.NoError(t, telemetry.Close())
		assert.NotContains(t, scrape(), "pipeline_active")
	})
}

func TestAnErrorThatQuotesBinaryDataCanBeExported(t *testing.T) {
	ctx, spans := traced(t)
	_, err := flux.Error[int](fmt.Errorf("bad key %s", "\xff")).Name("load").ToSlice(ctx)
	require.Error(t, err)
	require.Len(t, spans.Ended(), 1)
	span := spans.Ended()[0]
	assert.Contains(t, span.Status().Description, "bad key \ufffd")
	assert.Contains(t, span.Events()[0].Attributes, attribute.String("exception.message", span.Status().Description))
}
