package flux

import (
	"context"
	"time"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/operators"
)

// A Connectable is a hot stream: all its subscribers share one subscription to the
// source, which starts when it is connected.
//
// The source runs on a goroutine of its own, or on its scheduler. It gets ahead of the slowest
// subscriber by at most its prefetch plus its history. Completion and errors wait behind the
// elements. An element that no subscriber ever gets is discarded.
//
// When a subscriber connects it, the source gets that subscriber's context values and
// DoOnDiscard, but neither its cancellation nor its deadline.
type Connectable[T any] struct{ shared operators.Connectable[T] }

// Publish returns a [Connectable] that sends each element to those who are
// subscribed; while nobody is, up to 256 elements, or [Prefetch], wait.
//
//	source   -1-2-3-4-|
//	first    -1-2-3-4-|
//	second       ^3-4-|
//
// The subscribers' callbacks take turns on one goroutine, so one that is slow delays the
// others' elements. Give it a PublishOn to let them run ahead.
func (f Flux[T]) Publish[_ lazy](options ...Option) Connectable[T] {
	return Connectable[T]{operators.Publish(f, options...)}
}

// PublishWith lets fn use the Flux several times over one subscription to it, made
// for each subscriber. The source starts once the result of fn has, so a use that
// subscribes later misses what the others have had. It holds what [Flux.Publish] does.
func (f Flux[T]) PublishWith[R any, P millrace.Publisher[R]](fn func(Flux[T]) P, options ...Option) Flux[R] {
	var adapted func(millrace.Publisher[T]) millrace.Publisher[R]
	if fn != nil {
		adapted = func(shared millrace.Publisher[T]) millrace.Publisher[R] { return fn(From(shared)) }
	}
	return From(operators.PublishWith(f, adapted, options...))
}

// Share is [Flux.Publish] with [Connectable.RefCount]: the first subscriber starts
// the source, the last to leave cancels it, and the next starts it afresh.
func (f Flux[T]) Share[_ lazy](options ...Option) Flux[T] {
	return From(operators.Share(f, options...))
}

// ShareNext returns the first element as a shared Mono; see [mono.Mono.Share].
func (f Flux[T]) ShareNext[_ lazy]() mono.Mono[T] { return mono.From(f).Share() }

// Flux returns the stream without connecting it. After a connection has ended, a new
// subscriber to a Publish waits for the next connection, and one to a Replay gets the replay.
func (c Connectable[T]) Flux[_ lazy]() Flux[T] { return From(operators.Listen(c.shared)) }

// Subscribe implements [millrace.Publisher], as [Connectable.Flux] does.
func (c Connectable[T]) Subscribe(ctx context.Context, subscriber millrace.Subscriber[T]) {
	operators.Listen(c.shared).Subscribe(ctx, subscriber)
}

// Connect starts the source with ctx, or returns the Handle of the running
// connection. Ending ctx, or cancelling the Handle, cancels the source and fails the
// subscribers with the cause. The Handle waits for the source, not for them.
func (c Connectable[T]) Connect[_ lazy](ctx context.Context) Handle {
	return operators.Connect(ctx, c.shared)
}

// AutoConnect returns the stream that connects at its nth subscriber, and stays connected.
// A subscriber that comes after the end gets the same completion or error. With 0 it connects
// now. To be able to stop the source, use [Connectable.Connect] instead.
func (c Connectable[T]) AutoConnect[_ lazy](n int) Flux[T] {
	return From(operators.AutoConnect(c.shared, n))
}

// RefCount returns the stream that connects once it has n subscribers, and
// disconnects when it has had none for grace, which may be 0. It resets before it
// passes an end on, so a Retry below it starts the source afresh.
func (c Connectable[T]) RefCount[_ lazy](n int, grace time.Duration) Flux[T] {
	return From(operators.RefCount(c.shared, n, grace))
}
