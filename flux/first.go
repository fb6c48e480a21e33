package flux

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/operators"
)

// FirstWithSignal goes on with the first source to send an element, complete or
// fail, and cancels the others. With no sources it is empty.
//
//	first    ----a--b|
//	second   --1------2|
//	result   --1------2|
//
// The sources start in order, so one whose callback blocks needs mono.Go or a SubscribeOn.
// It requests one element of each, and then of the winner no more than its demand.
func FirstWithSignal[T any](sources ...millrace.Publisher[T]) Flux[T] {
	return From(operators.FirstWithSignal(sources))
}

// FirstWithValue is [FirstWithSignal] in which only an element wins, and a source
// that ends without one drops out. If all do, it fails with their errors joined or,
// if there are none, with millrace.ErrEmpty.
func FirstWithValue[T any](sources ...millrace.Publisher[T]) Flux[T] {
	return From(operators.FirstWithValue(sources))
}

// Or is [FirstWithSignal] of the stream and other.
func (f Flux[T]) Or[_ lazy](other millrace.Publisher[T]) Flux[T] {
	return f.leading(FirstWithSignal(f, other))
}
