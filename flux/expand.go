package flux

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/operators"
)

// Expand walks a tree, or follows pages, breadth first: it sends each element, and
// in its turn the Mono or Flux that children makes of it, and so on down. It runs
// one stream at a time, reads nothing ahead, and holds the streams that wait: one
// for each element of the widest level.
func (f Flux[T]) Expand[P millrace.Publisher[T]](children func(T) P) Flux[T] {
	return From(operators.Expand(f, children))
}

// ExpandDeep is [Flux.Expand], depth first. It keeps one stream open for each
// level of the current path.
func (f Flux[T]) ExpandDeep[P millrace.Publisher[T]](children func(T) P) Flux[T] {
	return From(operators.ExpandDeep(f, children))
}
