package mono

import (
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/rule"
	"github.com/millrace-go/millrace/internal/single"
)

// Retry subscribes to the upstream again, at once, when it fails, up to retries times.
func (m Mono[T]) Retry[_ lazy](retries int) Mono[T] {
	if err := fault.Check("Retry").AtLeast("retries", retries, 0).Err; err != nil {
		return Error[T](err)
	}
	return of(single.Retry[rule.Times]("Retry", m.node(), rule.Times(retries)))
}

// OnErrorResume goes on with the Mono that fn makes from the error.
func (m Mono[T]) OnErrorResume[_ lazy](fn func(error) Mono[T]) Mono[T] {
	if fn == nil {
		return missing[T]("OnErrorResume", "fn")
	}
	return of(single.OnErrorResume(m.node(), fn))
}

// OnErrorReturn has fallback in place of an error.
func (m Mono[T]) OnErrorReturn[_ lazy](fallback T) Mono[T] {
	return of(single.OnErrorReturn(m.node(), fallback))
}
