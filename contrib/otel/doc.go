// Package otel reports streams to OpenTelemetry.
package otel
