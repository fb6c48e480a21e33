package jetstream_test

import (
	"context"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel/propagation"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/millrace-go/millrace/contrib/jetstream"
	"github.com/millrace-go/millrace/contrib/otel"
)

func TestACallContinuesTheTraceOfItsMessage(t *testing.T) {
	const traceID = "0123456789abcdef0123456789abcdef"
	b := parallelBroker(t, patient, 0)
	_, err := b.js.PublishMsg(t.Context(), &nats.Msg{Subject: subject, Header: nats.Header{"traceparent": {"00-" + traceID + "-0123456789abcdef-01"}}})
	require.NoError(t, err)
	telemetry, err := otel.New(otel.TracerProvider(sdktrace.NewTracerProvider()), otel.Propagator(propagation.TraceContext{}),
		otel.ElementHeaders((*jetstream.Message).Headers))
	require.NoError(t, err)
	defer telemetry.Close()

	// The trace is the message's, also after the value has changed its type.
	seen, err := take(telemetry.Watch(bounded(t)), b.consume().Map((*message).Subject).MapAsync(func(ctx context.Context, _ string) (string, error) {
		return trace.SpanContextFromContext(ctx).TraceID().String(), nil
	}, 1).Name("jobs"), 1)
	require.NoError(t, err)
	assert.Equal(t, []string{traceID}, seen)
}
