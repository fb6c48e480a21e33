package flux

import (
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/operators"
)

// Next has the first element, or is empty. It requests one, and cancels the rest.
func (f Flux[T]) Next[_ lazy]() mono.Mono[T] { return mono.From(operators.Next(f)) }

// ElementAt has the element at index, from 0, or fails with millrace.ErrEmpty. It
// discards those before it, and cancels the rest.
func (f Flux[T]) ElementAt[_ lazy](index int) mono.Mono[T] {
	return mono.From(operators.ElementAt(f, index))
}

// Last has the last element, or fails with millrace.ErrEmpty. It requests
// everything, holds one, and discards the others.
func (f Flux[T]) Last[_ lazy]() mono.Mono[T] { return mono.From(operators.Last(f)) }

// Single has the only element, on completion. It fails with millrace.ErrEmpty if
// there is none; at a second, it discards both and fails with millrace.ErrOverflow.
func (f Flux[T]) Single[_ lazy]() mono.Mono[T] { return mono.From(operators.Single(f)) }

// SingleOrEmpty is [Flux.Single] that lets an empty stream complete.
func (f Flux[T]) SingleOrEmpty[_ lazy]() mono.Mono[T] { return mono.From(operators.SingleOrEmpty(f)) }
