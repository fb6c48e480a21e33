package flux

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/operators"
)

// MergeAll is [Merge] for a slice of Fluxes or of Monos. It takes [Prefetch] and [DelayErrors].
func MergeAll[T any, P millrace.Publisher[T]](sources []P, options ...Option) Flux[T] {
	return From(operators.Merge(Publishers(sources), options...))
}

// Publishers converts a slice of Fluxes or of Monos, so that it can be passed to
// [Concat], [MergeSequential] and the other functions that take any mix of sources.
func Publishers[T any, P millrace.Publisher[T]](sources []P) []millrace.Publisher[T] {
	converted := make([]millrace.Publisher[T], len(sources))
	for i, source := range sources {
		converted[i] = source
	}
	return converted
}
