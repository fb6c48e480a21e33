package flux

import "github.com/millrace-go/millrace/operators"

// Buffer sends the elements in slices of size, and what is left on completion.
// It requests size elements for each slice requested, and holds one slice, which
// an error discards.
func (f Flux[T]) Buffer[S []T](size int) Flux[S] { return From(operators.Buffer[T, S](f, size)) }
