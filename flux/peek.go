package flux

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/operators"
)

// DoOnNext calls fn with each element before passing it on.
func (f Flux[T]) DoOnNext[_ lazy](fn func(T)) Flux[T] { return From(operators.DoOnNext(f, fn)) }

// DoOnDiscard calls fn with each element of type D, alone or in a slice, that a stage above it
// took in and did not deliver. It sees nothing of the stages below, so put it last. Several
// goroutines may call fn at once. An element that a Retry reads again may be discarded again.
func (f Flux[T]) DoOnDiscard[D any](fn func(D)) Flux[T] { return From(operators.DoOnDiscard(f, fn)) }

// DoOnDiscardReason is [Flux.DoOnDiscard] that also tells fn why the element was discarded.
func (f Flux[T]) DoOnDiscardReason[D any](fn func(D, millrace.DiscardReason)) Flux[T] {
	return From(operators.DoOnDiscardReason(f, fn))
}
