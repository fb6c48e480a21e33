package flux

import (
	"context"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/operators"
)

// Using acquires a resource for each subscription, and runs the Mono or Flux that
// use makes of it.
//
// It calls release exactly once, however the stream ends and even if acquire
// returns after a cancellation, with a ctx that has the subscription's values and
// is not cancelled. It waits for the stream's callbacks to return first, and so does
// completion: also for the loser of a race, but not for one that a Timeout gave up on.
//
// An error from release is joined to the stream's. It goes to the hook after a
// cancellation, or if the end had to go ahead: of an abandoned callback, of a running
// one after an error, or of windows or groups that are not read within the stream.
func Using[D, T any, P millrace.Publisher[T]](acquire func(context.Context) (D, error), use func(D) P, release func(context.Context, D) error) Flux[T] {
	return From(operators.Using(acquire, use, release))
}

// UsingWhen is [Using] with streams to acquire and to release. If acquire is
// empty, so is the result. The outcome given to release is nil, the stream's
// error, or one that matches context.Canceled: commit on nil, roll back otherwise.
// A Take below it is such a cancellation.
//
// The ctx of acquire's callbacks may end before the release, as it does under a
// Timeout or a Guard. For a resource that dies with its ctx, such as a sql.Tx, use
// [context.WithoutCancel].
//
// Every value of type D that the stages of acquire discard is released too, as
// cancelled, so one that comes too late for a Timeout does not leak. Give the
// resource a type that nothing else in acquire has.
func UsingWhen[D, T, X any, P millrace.Publisher[T], Q millrace.Publisher[X]](acquire mono.Mono[D], use func(D) P, release func(resource D, outcome error) Q) Flux[T] {
	return From(operators.UsingWhen(acquire, use, release))
}
