package delivery

import (
	"context"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/rule"
	"github.com/millrace-go/millrace/internal/stream"
)

// A flow.Drainer pays for each message that it hands back. So when one message fails its flow,
// the run winds down: the source drains, the other messages are finished, and only then is
// the error returned. No stage may see that error, or a panic, for it would cancel the rest.

// failLater starts to wind the run down, which will end with err.
func (r *run) failLater(err error) {
	r.noteError(err)
	r.markFailed()
}

// try calls a user's code. In a run that can wind down, a panic becomes its error.
func (r *run) try(call func() error) (err error) {
	if !r.windsDown {
		return call()
	}
	fault.Try(call, func(outcome error) { err = outcome })
	return err
}

// attempting is the stage of a callback that can fail only by a panic, in a run that can wind down.
func attempting[T, R any](r *run, name string, in flux.Flux[item[T]], fn func(T) (_ R, keep bool)) flux.Flux[item[R]] {
	call := attempt(r, func(_ context.Context, value T) (R, error) {
		result, keep := fn(value)
		if !keep {
			return result, millrace.ErrSkip
		}
		return result, nil
	})
	return flux.From(stream.Apply[item[T], item[R]](name, stream.PlanOf(in), rule.TryMap[item[T], item[R]](call)))
}

// keying returns key as a function of items. It cannot drop one whose key panics, so
// it rejects the messages, and attempt drops it.
func keying[T any, K comparable](r *run, key func(T) K) func(item[T]) K {
	return func(it item[T]) (k K) {
		if err := r.try(func() error { k = key(it.value); return nil }); err != nil {
			it.receipt.reject(err)
			r.failLater(err)
		}
		return k
	}
}
