package mono

import "github.com/millrace-go/millrace/operators"

// Retry subscribes to the upstream again, at once, when it fails, up to retries times.
func (m Mono[T]) Retry[_ lazy](retries int) Mono[T] { return wrap(operators.Retry(m.plan(), retries)) }

// OnErrorResume goes on with the Mono that fn makes from the error.
func (m Mono[T]) OnErrorResume[_ lazy](fn func(error) Mono[T]) Mono[T] {
	return wrap(operators.OnErrorResume(m.plan(), fn))
}

// OnErrorReturn has fallback in place of an error.
func (m Mono[T]) OnErrorReturn[_ lazy](fallback T) Mono[T] {
	return wrap(operators.OnErrorReturn(m.plan(), fallback))
}
