package flux

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/operators"
)

// SwitchMap runs the Mono or Flux that fn makes of each element, and cancels it
// when the next element comes. It completes when the upstream and the last inner have.
//
//	source   -a------b---|
//	fn(a)     --1--2--3
//	fn(b)            --4--5|
//	result   ---1--2---4--5|
//
// It reads the upstream whatever the demand. It holds up to 32 elements, or
// [Prefetch], of the inner stream, which a switch discards. An inner stream whose
// callback blocks needs mono.Go or a SubscribeOn, or the next element waits for it.
func (f Flux[T]) SwitchMap[R any, P millrace.Publisher[R]](fn func(T) P, options ...Option) Flux[R] {
	return From(operators.SwitchMap(f, fn, options...))
}

// SwitchOnNext is [Flux.SwitchMap] for a stream of Monos or Fluxes.
func SwitchOnNext[T any, P millrace.Publisher[T]](streams millrace.Publisher[P], options ...Option) Flux[T] {
	return From(operators.SwitchOnNext(streams, options...))
}
