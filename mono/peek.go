package mono

import "github.com/millrace-go/millrace/operators"

// DoOnNext calls fn with the value before passing it on.
func (m Mono[T]) DoOnNext[_ lazy](fn func(T)) Mono[T] { return wrap(operators.DoOnNext(m.plan(), fn)) }

// DoOnDiscard calls fn with each element of type D, alone or in a slice, that a
// stage above it took in and did not deliver.
func (m Mono[T]) DoOnDiscard[D any](fn func(D)) Mono[T] {
	return wrap(operators.DoOnDiscard(m.plan(), fn))
}
