package mono

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/operators"
)

// FilterWhen is [Mono.Filter] with a test that is a stream: its first element
// decides, and none means false.
func (m Mono[T]) FilterWhen[P millrace.Publisher[bool]](keep func(T) P) Mono[T] {
	return wrap(operators.FilterWhen(m.plan(), keep))
}

// DelayUntil holds the value until the Mono or Flux that trigger makes of it has
// completed. If that fails, the value is discarded.
func (m Mono[T]) DelayUntil[U any, P millrace.Publisher[U]](trigger func(T) P) Mono[T] {
	return wrap(operators.DelayUntil(m.plan(), trigger))
}
