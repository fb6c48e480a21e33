package flux

import (
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/operators"
)

// Count has the number of elements. It requests them all, and discards them.
func (f Flux[T]) Count[_ lazy]() mono.Mono[int64] { return mono.From(operators.Count(f)) }

// All has whether test accepts every element, which is true if there is none. It
// discards what it has tested, and cancels the upstream at the first refusal.
func (f Flux[T]) All[_ lazy](test func(T) bool) mono.Mono[bool] {
	return mono.From(operators.All(f, test))
}

// Any has whether test accepts an element. It discards what it has tested, and
// cancels the upstream at the first that it accepts.
func (f Flux[T]) Any[_ lazy](test func(T) bool) mono.Mono[bool] {
	return mono.From(operators.Any(f, test))
}

// HasElement is [Flux.Any] for an element that equals value.
func HasElement[T comparable](f Flux[T], value T) mono.Mono[bool] {
	return mono.From(operators.HasElement(f, value))
}

// HasElements has whether there is an element. It requests one, and discards it.
func (f Flux[T]) HasElements[_ lazy]() mono.Mono[bool] { return mono.From(operators.HasElements(f)) }
