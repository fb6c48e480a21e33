package mono

import (
	"github.com/millrace-go/millrace/internal/loop"
	"github.com/millrace-go/millrace/operators"
)

// FirstWithSignal ends as the first of the Monos to end does, and cancels the
// others. They start in order, so one that blocks needs [Go] or a SubscribeOn.
// With no Monos it is empty.
func FirstWithSignal[T any](sources ...Mono[T]) Mono[T] {
	return wrap(operators.FirstWithSignal(asPublishers(sources)))
}

// FirstWithValue is [FirstWithSignal] in which only a value wins. If none has one,
// it fails with their errors joined or, if there are none, with millrace.ErrEmpty.
func FirstWithValue[T any](sources ...Mono[T]) Mono[T] {
	return wrap(operators.FirstWithValue(asPublishers(sources)))
}

// Or is [FirstWithSignal] of the Mono and other.
func (m Mono[T]) Or[_ lazy](other Mono[T]) Mono[T] {
	return wrap(loop.Following(m.node(), FirstWithSignal(m, other).plan()))
}
