package mono

import "github.com/millrace-go/millrace/operators"

// A Signal is a value, an error or completion with no value. It is flux.Signal.
type Signal[T any] = operators.Signal[T]

// The kinds of [Signal].
const (
	SignalNext     = operators.SignalNext
	SignalError    = operators.SignalError
	SignalComplete = operators.SignalComplete
)

// Materialize has the way in which the Mono ended, as a [Signal]. The end of the
// context stays an error.
func (m Mono[T]) Materialize[S Signal[T]]() Mono[S] {
	return From(operators.Materialize[T, S](operators.SingleOrEmpty(m.plan())))
}

// Dematerialize undoes [Mono.Materialize].
func Dematerialize[T any](signal Mono[Signal[T]]) Mono[T] {
	return wrap(operators.Dematerialize(signal))
}
