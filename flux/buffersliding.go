package flux

import "github.com/millrace-go/millrace/operators"

// BufferSliding starts a slice of size elements at every step-th element, and
// sends the unfinished ones on completion. With a step below size the slices
// overlap; with one above it, the elements between them are discarded.
//
// It reads only while a slice is wanted, and holds at most size elements. An error
// discards those that were in no slice yet. A later stage that discards a slice
// discards all of it, even the elements that were also in another.
func (f Flux[T]) BufferSliding[S []T](size, step int) Flux[S] {
	return From(operators.BufferSliding[T, S](f, size, step))
}
