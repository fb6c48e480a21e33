package flux

import (
	"context"

	"github.com/millrace-go/millrace/operators"
	"github.com/millrace-go/millrace/schedulers"
)

// DoFirst calls fn when a subscription starts, before the stages above it do. So of
// several, the last in the chain is called first.
func (f Flux[T]) DoFirst[_ lazy](fn func()) Flux[T] { return From(operators.DoFirst(f, fn)) }

// DoOnSubscribe is [Flux.DoFirst] with the subscription's context.
func (f Flux[T]) DoOnSubscribe[_ lazy](fn func(context.Context)) Flux[T] {
	return From(operators.DoOnSubscribe(f, fn))
}

// DoOnRequest calls fn with each request, until the demand is unbounded. It runs
// on the goroutine that requests, so its calls may overlap.
func (f Flux[T]) DoOnRequest[_ lazy](fn func(n int64)) Flux[T] {
	return From(operators.DoOnRequest(f, fn))
}

// DoOnCancel calls fn if the subscription is cancelled before it has ended: by the
// consumer, a stage below or the context. It may overlap a callback that is running.
func (f Flux[T]) DoOnCancel[_ lazy](fn func()) Flux[T] { return From(operators.DoOnCancel(f, fn)) }

// DoOnComplete calls fn before it passes on completion.
func (f Flux[T]) DoOnComplete[_ lazy](fn func()) Flux[T] { return From(operators.DoOnComplete(f, fn)) }

// DoOnError calls fn before it passes on an error from above. It is not called when the
// subscription's context ends; [Flux.DoFinally] is.
func (f Flux[T]) DoOnError[_ lazy](fn func(error)) Flux[T] { return From(operators.DoOnError(f, fn)) }

// DoOnTerminate calls fn before it passes on completion or an error.
func (f Flux[T]) DoOnTerminate[_ lazy](fn func()) Flux[T] {
	return From(operators.DoOnTerminate(f, fn))
}

// DoAfterTerminate calls fn after it has passed on completion or an error. A panic
// in fn goes to the dropped-error hook.
func (f Flux[T]) DoAfterTerminate[_ lazy](fn func()) Flux[T] {
	return From(operators.DoAfterTerminate(f, fn))
}

// DoFinally calls fn once, after the end has been passed on. The outcome is nil, the error,
// the context's cause, or an error that matches context.Canceled. A panic in fn goes to the
// dropped-error hook. To release something that callbacks may still be using, see [Using].
func (f Flux[T]) DoFinally[_ lazy](fn func(outcome error)) Flux[T] {
	return From(operators.DoFinally(f, fn))
}

// DoOnEach calls fn before it passes on an element, completion or an error.
func (f Flux[T]) DoOnEach[_ lazy](fn func(Signal[T])) Flux[T] { return From(operators.DoOnEach(f, fn)) }

// CancelOn cancels the stages above it on scheduler, for a source that is slow to stop, and
// discards what they send meanwhile. If scheduler rejects the task, it cancels in place, and
// the rejection goes to the dropped-error hook.
func (f Flux[T]) CancelOn[_ lazy](scheduler schedulers.Scheduler) Flux[T] {
	return From(operators.CancelOn(f, scheduler))
}
