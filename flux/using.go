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
// It calls release exactly once, however the stream ends, after every callback of that
// stream has returned. The ctx of release has the subscription's values and is not
// cancelled. A resource that acquire returns after a cancellation is released too.
//
// The stream ends only after the release, and an error from release is joined to the
// stream's. A blocking call returns that error even if a stage such as Take cut the stream
// short. Only a [Flux.Timeout] below stops the waiting; the error then goes to the
// dropped-error hook. If use returns a stream of groups or windows, its end is sent before
// the release, because their readers may need it to finish.
func Using[D, T any, P millrace.Publisher[T]](acquire func(context.Context) (D, error), use func(D) P, release func(context.Context, D) error) Flux[T] {
	return From(operators.Using(acquire, use, release))
}

// UsingWhen is [Using] with streams to acquire and to release. Release is told the outcome:
// nil, the stream's error, or an error that matches context.Canceled, as after a Take below.
// Commit on nil, and roll back otherwise.
//
// If acquire is empty, so is the result. A mono.FromRunnable is, so give it a value with ThenReturn.
//
// If a timeout or the end of ctx cuts the work short once the commit has begun, the error also
// matches millrace.ErrInDoubt. So does the error of a further release after a commit, such as that
// of a [Using] or a UsingWhen around it. No retry and no TimeoutOr goes on after that.
//
// In a Flux, a timeout speaks only of commits that are under way, or have ended since the last
// element. A retry runs everything above it again, so retry each transaction by itself.
//
// If acquire is one call, its ctx lasts until the release. A further stage within acquire, such
// as a Timeout, may end it sooner. To begin a sql.Tx there, pass it [context.WithoutCancel].
//
// Any value of type D that acquire discards is released as cancelled, so a resource that
// comes too late for a Timeout does not leak. Use a type for D that only the resource has.
func UsingWhen[D, T, X any, P millrace.Publisher[T], Q millrace.Publisher[X]](acquire mono.Mono[D], use func(D) P, release func(resource D, outcome error) Q) Flux[T] {
	return From(operators.UsingWhen(acquire, use, release))
}
