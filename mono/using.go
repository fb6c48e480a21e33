package mono

import (
	"context"

	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/single"
)

// Using acquires a resource for each subscription, and runs the Mono that use
// makes of it. It releases the resource exactly once, as flux.Using does, before
// it sends the value. If release fails, the value is discarded.
func Using[D, T any](acquire func(context.Context) (D, error), use func(D) Mono[T], release func(context.Context, D) error) Mono[T] {
	if err := fault.Check("Using").Given("acquire", acquire != nil).Given("use", use != nil).Given("release", release != nil).Err; err != nil {
		return Error[T](err)
	}
	return of(single.Using[D, T](acquire, use, release))
}

// UsingWhen is [Using] with Monos to acquire and to release, under the rules of
// flux.UsingWhen. The outcome given to release is nil, the Mono's error, or one
// that matches context.Canceled.
func UsingWhen[D, T, X any](acquire Mono[D], use func(D) Mono[T], release func(resource D, outcome error) Mono[X]) Mono[T] {
	if err := fault.Check("UsingWhen").Given("use", use != nil).Given("release", release != nil).Err; err != nil {
		return Error[T](err)
	}
	return of(single.UsingWhen[D, T, X](acquire.node(), use, release))
}
