package mono

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/single"
	"github.com/millrace-go/millrace/internal/stages"
)

// FilterWhen is [Mono.Filter] with a test that is a stream: its first element
// decides, and none means false.
func (m Mono[T]) FilterWhen[P millrace.Publisher[bool]](keep func(T) P) Mono[T] {
	if keep == nil {
		return missing[T]("FilterWhen", "keep")
	}
	return of(single.Hold[T, bool, T](single.FilterWhen, m.node(), stages.FilterWhen[T, P](keep)))
}

// DelayUntil holds the value until the Mono or Flux that trigger makes of it has
// completed. If that fails, the value is discarded.
func (m Mono[T]) DelayUntil[U any, P millrace.Publisher[U]](trigger func(T) P) Mono[T] {
	if trigger == nil {
		return missing[T]("DelayUntil", "trigger")
	}
	return of(single.Hold[T, U, T](single.DelayUntil, m.node(), stages.DelayUntil[T, U, P](trigger)))
}
