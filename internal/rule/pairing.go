package rule

// A Pairing decides about an element once the stream that was made of it has ended.
type Pairing[T, U, R any] interface {
	// Pair takes the element, and that stream's value if it had one. False leaves the element out.
	Pair(v T, other U, found bool) (R, bool)
}

// Combine is the Pairing of ZipWhen.
type Combine[T, U, R any] func(T, U) R

// Pair implements Pairing.
func (fn Combine[T, U, R]) Pair(v T, other U, found bool) (result R, ok bool) {
	if found {
		result = fn(v, other)
	}
	return result, found
}

// IfTrue is the Pairing of FilterWhen.
type IfTrue[T any] struct{}

// Pair implements Pairing.
func (IfTrue[T]) Pair(v T, verdict, found bool) (T, bool) { return v, found && verdict }

// Regardless is the Pairing of DelayUntil.
type Regardless[T, U any] struct{}

// Pair implements Pairing.
func (Regardless[T, U]) Pair(v T, _ U, _ bool) (T, bool) { return v, true }
