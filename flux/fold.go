package flux

import (
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/operators"
)

// Reduce folds the elements into seed, and sends the result on completion. Every
// subscription starts from the same seed, so fn must not change what it points to.
// A result that has taken in an element and is not delivered is discarded.
func (f Flux[T]) Reduce[A any](seed A, fn func(A, T) A) mono.Mono[A] {
	return mono.From(operators.Reduce(f, seed, fn))
}

// CollectList sends all the elements as one slice, which is never nil. It holds
// the whole stream.
func (f Flux[T]) CollectList[S []T]() mono.Mono[S] { return mono.From(operators.CollectList[T, S](f)) }
