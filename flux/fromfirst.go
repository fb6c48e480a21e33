package flux

import (
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/operators"
)

// ReduceFromFirst is [Flux.Reduce] whose seed is the first element. It is empty if the stream is.
func (f Flux[T]) ReduceFromFirst[_ lazy](fn func(result, element T) T) mono.Mono[T] {
	return mono.From(operators.ReduceFromFirst(f, fn))
}

// ScanFromFirst is [Flux.Scan] whose seed is the first element, so it sends one result for each.
func (f Flux[T]) ScanFromFirst[_ lazy](fn func(result, element T) T) Flux[T] {
	return From(operators.ScanFromFirst(f, fn))
}
