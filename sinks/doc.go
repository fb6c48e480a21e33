// Package sinks turns calls into streams: producers push, and subscribers get a
// Flux or a Mono.
//
//	Sink            Subscribers     A new subscriber gets
//	NewOne          any number      the one result
//	NewUnicast      one at a time   what nobody has had yet, and all that follows
//	NewMulticast    any number      the same
//	NewReplay       any number      the history, and all that follows
//
// Any number of goroutines may use a sink at once. A nil error from Emit or TryEmit
// means that the sink has accepted the element. After any other, the element is still
// the caller's. A sink stays open when its last subscriber leaves, and holds no
// goroutine while it waits. Completion and errors wait behind the queued elements;
// [Many.Abort] hands those back instead.
//
// Constructors panic on a bad argument, with millrace.ErrInvalidArgument.
package sinks

import "github.com/millrace-go/millrace/internal/hub"

var (
	// ErrClosed is what a producer gets from a sink that has completed or failed.
	ErrClosed = hub.ErrClosed
	// ErrNoSubscribers is what a producer gets under [RequireSubscriber].
	ErrNoSubscribers = hub.ErrNoSubscribers
	// ErrTaken is what a subscriber gets from a unicast sink that has one already.
	ErrTaken = hub.ErrTaken
	// ErrDeadlock is what a subscriber gets from [Many.Emit] on its own sink, in place of
	// waiting for itself to make room. It also matches millrace.ErrOverflow.
	ErrDeadlock = hub.ErrDeadlock
)
