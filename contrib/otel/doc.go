// Package otel reports pipelines, schedulers and guards to OpenTelemetry.
//
// Make a [Telemetry], and subscribe with a context from [Telemetry.Watch]. Each
// such subscription that has a Name in its chain then has metrics for its stages,
// a span, and a child span for each call of a MapAsync and each inner stream of a
// FlatMap. A callback's ctx carries the nearest of those spans, on whichever
// scheduler it runs.
package otel
