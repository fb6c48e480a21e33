package flux

import (
	"context"

	"github.com/millrace-go/millrace/operators"
)

// Map sends fn of each element.
func (f Flux[T]) Map[R any](fn func(T) R) Flux[R] { return From(operators.Map(f, fn)) }

// TryMap sends fn of each element. An error discards the element and fails the
// stream, unless it is millrace.ErrSkip; see [DeadLetter].
func (f Flux[T]) TryMap[R any](fn func(context.Context, T) (R, error)) Flux[R] {
	return From(operators.TryMap(f, fn))
}
