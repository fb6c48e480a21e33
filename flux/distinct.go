package flux

import "github.com/millrace-go/millrace/operators"

// Distinct discards each element whose key it has seen before. It holds every key
// until the stream ends. For elements that are their own keys, pass [Self].
func (f Flux[T]) Distinct[K comparable](key func(T) K) Flux[T] {
	return From(operators.Distinct(f, key))
}

// DistinctUntilChanged discards each element that has the key of the one before it.
func (f Flux[T]) DistinctUntilChanged[K comparable](key func(T) K) Flux[T] {
	return From(operators.DistinctUntilChanged(f, key))
}

// DistinctUntilChangedFunc discards each element that equal finds the same as the last one sent.
func (f Flux[T]) DistinctUntilChangedFunc[_ lazy](equal func(last, next T) bool) Flux[T] {
	return From(operators.DistinctUntilChangedFunc(f, equal))
}

// Self returns element. It is the key function of elements that are their own keys.
func Self[T any](element T) T { return element }
