package queue

// Append is append for a slice that may grow long. It doubles, where append would grow
// by a quarter and copy each element five times in all.
//
//go:noinline
func Append[S ~[]T, T any](elements S, v T) S {
	n := len(elements)
	if n == cap(elements) {
		grown := make(S, n, max(8, 2*n))
		copy(grown, elements)
		elements = grown
	}
	elements = elements[:n+1]
	elements[n] = v
	return elements
}
