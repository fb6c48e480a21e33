package signaltest

import (
	"slices"

	"github.com/stretchr/testify/assert"
)

// SameInAnyOrder reports whether a and b hold equal elements equally often.
func SameInAnyOrder[T any](a, b []T) bool {
	unmatched := slices.Clone(b)
	for _, element := range a {
		i := slices.IndexFunc(unmatched, func(other T) bool { return assert.ObjectsAreEqual(element, other) })
		if i < 0 {
			return false
		}
		unmatched = slices.Delete(unmatched, i, i+1)
	}
	return len(unmatched) == 0
}
