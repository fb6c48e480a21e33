package mono

import (
	"context"

	"github.com/millrace-go/millrace/internal/single"
	"github.com/millrace-go/millrace/operators"
	"github.com/millrace-go/millrace/schedulers"
)

// DoFirst calls fn when a subscription starts, before the stages above it do. So of
// several, the last in the chain is called first.
func (m Mono[T]) DoFirst[_ lazy](fn func()) Mono[T] {
	if fn == nil {
		return missing[T]("DoFirst", "fn")
	}
	return of(single.Lazy("DoFirst", m.node(), single.First[T](fn)))
}

// DoOnSubscribe is [Mono.DoFirst] with the subscription's context.
func (m Mono[T]) DoOnSubscribe[_ lazy](fn func(context.Context)) Mono[T] {
	if fn == nil {
		return missing[T]("DoOnSubscribe", "fn")
	}
	return of(single.Lazy("DoOnSubscribe", m.node(), single.OnSubscribe[T](fn)))
}

// DoOnRequest calls fn with each request, until the demand is unbounded. It runs
// on the goroutine that requests, so its calls may overlap.
func (m Mono[T]) DoOnRequest[_ lazy](fn func(n int64)) Mono[T] {
	return wrap(operators.DoOnRequest(m.plan(), fn))
}

// DoOnCancel calls fn if the subscription is cancelled before it has ended: by the
// consumer, a stage below or the context. It may overlap a callback that is running.
func (m Mono[T]) DoOnCancel[_ lazy](fn func()) Mono[T] {
	return wrap(operators.DoOnCancel(m.plan(), fn))
}

// DoOnSuccess calls fn with the value and true or, if there is none, with false.
func (m Mono[T]) DoOnSuccess[_ lazy](fn func(value T, found bool)) Mono[T] {
	if fn == nil {
		return missing[T]("DoOnSuccess", "fn")
	}
	return of(single.DoOnSuccess(m.node(), fn))
}

// DoOnError calls fn before it passes on an error from above. It is not called when the
// subscription's context ends; [Mono.DoFinally] is.
func (m Mono[T]) DoOnError[_ lazy](fn func(error)) Mono[T] {
	if fn == nil {
		return missing[T]("DoOnError", "fn")
	}
	return of(single.DoOnError(m.node(), fn))
}

// DoOnTerminate calls fn before it passes on completion or an error.
func (m Mono[T]) DoOnTerminate[_ lazy](fn func()) Mono[T] {
	if fn == nil {
		return missing[T]("DoOnTerminate", "fn")
	}
	return of(single.DoOnTerminate(m.node(), fn))
}

// DoAfterTerminate calls fn after it has passed on completion or an error. A panic
// in fn goes to the dropped-error hook.
func (m Mono[T]) DoAfterTerminate[_ lazy](fn func()) Mono[T] {
	if fn == nil {
		return missing[T]("DoAfterTerminate", "fn")
	}
	return of(single.Finally("DoAfterTerminate", m.node(), single.UnlessCancelled(fn)))
}

// DoFinally calls fn once, after the end has been passed on. The outcome is nil, the error,
// the context's cause, or an error that matches context.Canceled. A panic in fn goes to the
// dropped-error hook. To release something that callbacks may still be using, see [Using].
func (m Mono[T]) DoFinally[_ lazy](fn func(outcome error)) Mono[T] {
	if fn == nil {
		return missing[T]("DoFinally", "fn")
	}
	return of(single.Finally("DoFinally", m.node(), single.Always(fn)))
}

// DoOnEach calls fn before it passes on an element, completion or an error.
func (m Mono[T]) DoOnEach[_ lazy](fn func(Signal[T])) Mono[T] {
	return wrap(operators.DoOnEach(m.plan(), fn))
}

// CancelOn cancels the stages above it on scheduler, for a source that is slow to stop, and
// discards what they send meanwhile. If scheduler rejects the task, it cancels in place, and
// the rejection goes to the dropped-error hook.
func (m Mono[T]) CancelOn[_ lazy](scheduler schedulers.Scheduler) Mono[T] {
	return From(operators.CancelOn(m.plan(), scheduler))
}
