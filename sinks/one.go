package sinks

import (
	"github.com/millrace-go/millrace/internal/hub"
	"github.com/millrace-go/millrace/internal/stream"
	"github.com/millrace-go/millrace/mono"
)

// A One is a promise: a sink of one result, for subscribers that come before it or
// after. The first of TryEmit, Complete and Error wins, and the others get
// [ErrClosed]. None of them waits, or runs a subscriber's callbacks.
type One[T any] struct{ hub *hub.Sink[T] }

// NewOne returns a One with no result yet.
func NewOne[T any]() *One[T] {
	// The buffer has room for every rival, so that a loser is told that it lost.
	return &One[T]{hub.NewSink[T](hub.SinkConfig{History: 1, Buffer: hub.Everything})}
}

// TryEmit makes v the result.
func (s *One[T]) TryEmit(v T) error { return s.hub.TryEmit(v, true) }

// Complete makes the result empty.
func (s *One[T]) Complete() error { return s.hub.Close(nil) }

// Error makes err, which must not be nil, the result.
func (s *One[T]) Error(err error) error { return fail(s.hub, err) }

// Mono returns the result.
func (s *One[T]) Mono() mono.Mono[T] {
	return mono.From(stream.MarkSingle(s.hub.Plan("sinks.One", true)))
}
