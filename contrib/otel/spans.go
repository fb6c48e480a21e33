package otel

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/flow"
	"github.com/millrace-go/millrace/internal/insight"
)

// tracer implements insight.Tracer.
type tracer struct {
	*config
	spans                trace.Tracer
	subscriptions, calls metric.Float64Histogram
}

func newTracer(c *config, meter metric.Meter) (*tracer, error) {
	// The SDK's own buckets are made for milliseconds.
	buckets := metric.WithExplicitBucketBoundaries(.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30, 60)
	subscriptions, err1 := meter.Float64Histogram("millrace.subscription.duration", metric.WithUnit("s"), buckets,
		metric.WithDescription("How long subscriptions ran."))
	calls, err2 := meter.Float64Histogram("millrace.call.duration", metric.WithUnit("s"), buckets,
		metric.WithDescription("How long calls and inner streams ran."))
	return &tracer{c, c.tracers.Tracer(scopeName), subscriptions, calls}, errors.Join(err1, err2)
}

func (t *tracer) Subscription(ctx context.Context, pipeline insight.Identity) (context.Context, func(error)) {
	traced, end := t.start(context.WithValue(ctx, lastTimeoutKey{}, new(lastTimeout)), pipeline.Name, t.subscriptions, pipelineAttributes(pipeline))
	return traced, func(err error) { end(new(lastTimeout).judge(ctx, err)) }
}

func (t *tracer) Call(ctx context.Context, pipeline insight.Identity, stage insight.Facts, element any) (context.Context, func(error)) {
	name, attributes := pipeline.Name+" "+stageName(stage), append(pipelineAttributes(pipeline), stageKey.String(stageName(stage)))
	parent := t.extract(ctx, element)
	var options []trace.SpanStartOption
	if !trace.SpanContextFromContext(parent).Equal(trace.SpanContextFromContext(ctx)) {
		options = append(options, trace.WithLinks(trace.LinkFromContext(ctx)), trace.WithSpanKind(trace.SpanKindConsumer))
	}
	traced, end := t.start(parent, name, t.calls, attributes, options...)
	return traced, func(err error) {
		switch handled, ok := errors.AsType[*insight.HandledError](err); {
		case ok:
			end(failed, handled.Failure)
		case errors.Is(err, millrace.ErrSkip):
			end(skipped, nil)
		default:
			end(lastTimeoutOf(ctx).judge(ctx, err))
		}
	}
}

// extract returns ctx with what the headers of element carry: baggage, a span, or both.
// In a flow, those of its message serve for a value that has none.
func (t *tracer) extract(ctx context.Context, element any) context.Context {
	if item, ok := element.(flow.Element); ok {
		value, message := item.Contents()
		return t.extract(t.extract(ctx, message), value)
	}
	for _, headersOf := range t.headers {
		if headers := headersOf(element); len(headers) > 0 {
			ctx = t.propagator.Extract(ctx, anyCase(headers))
		}
	}
	return ctx
}

func (t *tracer) start(ctx context.Context, name string, durations metric.Float64Histogram, attributes []attribute.KeyValue, options ...trace.SpanStartOption) (context.Context, func(outcome string, failure error)) {
	began := time.Now()
	ctx, span := t.spans.Start(ctx, valid(name), append(options, trace.WithAttributes(attributes...))...)
	return ctx, func(outcome string, failure error) {
		ending := []attribute.KeyValue{outcomeKey.String(outcome)}
		if failure != nil {
			ending = append(ending, errorType(failure))
			if text := valid(failure.Error()); text != failure.Error() {
				failure = errors.New(text)
			}
			span.RecordError(failure)
			span.SetStatus(codes.Error, failure.Error())
		}
		span.SetAttributes(ending...)
		span.End()
		durations.Record(context.WithoutCancel(ctx), time.Since(began).Seconds(), metric.WithAttributes(append(attributes, ending...)...))
	}
}

// anyCase reads headers whichever way their keys are spelt: HTTP capitalises them, and NATS does not.
type anyCase map[string][]string

func (h anyCase) Get(key string) string {
	if values := h.Values(key); len(values) > 0 {
		return values[0]
	}
	return ""
}

// Values lets a propagator read a header that comes in several parts, as baggage may.
func (h anyCase) Values(key string) (all []string) {
	for name, values := range h {
		if strings.EqualFold(name, key) {
			all = append(all, values...)
		}
	}
	return all
}

func (h anyCase) Set(key, value string) { h[key] = []string{value} }
func (h anyCase) Keys() []string        { return slices.Collect(maps.Keys(h)) }
