package flux

import "github.com/millrace-go/millrace/operators"

// Handlers are the logic of an operator of your own, for [Flux.Operate]: OnNext,
// and optionally OnTimer, OnComplete and OnClose. See [operators.Handlers].
type Handlers[T any] = operators.Handlers[T]

// An Emitter is the output of an operator of your own, for [Flux.Operate]. It has
// Emit, Complete, Discard, StartTimer, StopTimer and Context. See [operators.Emitter].
type Emitter[R any] = operators.Emitter[R]

// Operate applies an operator of your own. It takes care of demand and cancellation, and
// your code needs no lock. Setup is called for each subscription: declare the state there,
// and return the [Handlers] that share it.
//
// Handlers never overlap. Each may emit any number of elements, and none is called
// again until those have been delivered. It takes one element at a time
// from the upstream, while there is demand. So the stage holds what one call emitted, and what
// you keep yourself: give that to [Emitter.Discard] in OnClose.
//
// For an operator that is a chain of others, see [Flux.Transform].
func (f Flux[T]) Operate[R any](name string, setup func(out *Emitter[R]) Handlers[T]) Flux[R] {
	return From(operators.Operate(f, name, setup))
}
