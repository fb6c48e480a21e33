package flux

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/operators"
)

// Concat runs the sources one after another, until one fails.
func Concat[T any](sources ...millrace.Publisher[T]) Flux[T] { return From(operators.Concat(sources)) }

// ConcatMap runs the Mono or Flux that fn makes of each element to its end before
// it takes the next. It reads nothing ahead, or with [Prefetch] as [Flux.LimitRate] does.
// The first error ends the stream, unless [DelayErrors] is given.
func (f Flux[T]) ConcatMap[R any, P millrace.Publisher[R]](fn func(T) P, options ...Option) Flux[R] {
	return From(operators.ConcatMap(f, fn, options...))
}
