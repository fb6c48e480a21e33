package flux

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/operators"
)

// A Signal is an element, an error or completion, as a value: see its Kind, and
// then its Value or its Err.
type Signal[T any] = operators.Signal[T]

// The kinds of [Signal].
const (
	SignalNext     = operators.SignalNext
	SignalError    = operators.SignalError
	SignalComplete = operators.SignalComplete
)

// Materialize sends each element, and then completion or the error, as a [Signal].
// The end of the context stays an error.
func (f Flux[T]) Materialize[S Signal[T]]() Flux[S] { return From(operators.Materialize[T, S](f)) }

// Dematerialize undoes [Flux.Materialize]. It cancels signals at the first that ends the stream.
func Dematerialize[T any](signals Flux[Signal[T]]) Flux[T] {
	return From(operators.Dematerialize(signals))
}

// SwitchOnFirst goes on with the Mono or Flux that fn makes from the first signal
// and from all, which is the whole upstream with that signal still in it. All takes
// one subscriber. The upstream is subscribed to once, and cancelled when the result ends.
//
// It reads ahead one element for fn. After that it requests only what is wanted, up
// to 256 at a time, from the upstream and from the result.
func (f Flux[T]) SwitchOnFirst[R any, P millrace.Publisher[R]](fn func(first Signal[T], all Flux[T]) P) Flux[R] {
	if fn == nil {
		return From(operators.SwitchOnFirst[T, R](f, nil))
	}
	return From(operators.SwitchOnFirst(f, func(first Signal[T], all millrace.Publisher[T]) millrace.Publisher[R] { return fn(first, From(all)) }))
}
