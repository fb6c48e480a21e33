package flux

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/operators"
)

// Retry subscribes to the upstream again, at once, when it fails, up to retries times. A source
// that starts afresh sends its elements again. Over a channel, a sink or a group, Retry fails
// with millrace.ErrLost if the failure took other elements with it and no DoOnDiscard has them.
func (f Flux[T]) Retry[_ lazy](retries int) Flux[T] { return From(operators.Retry(f, retries)) }

// OnErrorResume goes on with the Mono or Flux that fn makes from the error.
func (f Flux[T]) OnErrorResume[P millrace.Publisher[T]](fn func(error) P) Flux[T] {
	return From(operators.OnErrorResume(f, fn))
}

// OnErrorReturn sends fallback, and completes, in place of an error.
func (f Flux[T]) OnErrorReturn[_ lazy](fallback T) Flux[T] {
	return From(operators.OnErrorReturn(f, fallback))
}
