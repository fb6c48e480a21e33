package flux

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/operators"
)

// FilterWhen is [Flux.Filter] with a test that is a stream: its first element
// decides, and none means false. It tests one element at a time, and reads nothing ahead.
func (f Flux[T]) FilterWhen[P millrace.Publisher[bool]](keep func(T) P) Flux[T] {
	return From(operators.FilterWhen(f, keep))
}

// DelayUntil holds each element until the Mono or Flux that trigger makes of it
// has completed, and reads nothing ahead. If that fails, the element is discarded.
//
//	source      -a------b---|
//	trigger(a)   --x-|
//	trigger(b)          -|
//	result      -----a---b--|
func (f Flux[T]) DelayUntil[U any, P millrace.Publisher[U]](trigger func(T) P) Flux[T] {
	return From(operators.DelayUntil(f, trigger))
}
