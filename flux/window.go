package flux

import (
	"time"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/operators"
)

func newWindow[T any, W Flux[T]](elements millrace.Publisher[T]) W { return W(From(elements)) }

// Window sends the elements in streams of size, each from its first element on.
//
//	source   -1-2-3-4-5-|
//	first     1-2|
//	second        3-4|
//	third             5-|
//
// These rules hold for every Window operator. A window takes one subscriber, and only
// [Flux.WindowWhen] sends empty ones. If a subscriber cancels, the rest of its window
// is discarded. The bound of 256 elements or [Prefetch], errors, cancellation and
// windows that nobody subscribes to are as in [Flux.GroupBy].
func (f Flux[T]) Window[W Flux[T]](size int, options ...Option) Flux[W] {
	return From(operators.Window(f, size, newWindow[T, W], options...))
}

// WindowSliding starts a [Flux.Window] of size elements at every step-th one, so
// windows overlap or leave gaps. It holds size elements more than Window does. An
// element that no window delivers is discarded.
func (f Flux[T]) WindowSliding[W Flux[T]](size, step int, options ...Option) Flux[W] {
	return From(operators.WindowSliding(f, size, step, newWindow[T, W], options...))
}

// WindowTimeout ends a [Flux.Window] at size elements, or wait after its first.
//
//	source   -1-2-3-4---------5-|     size 3, wait 6 ticks
//	first     1-2-3|
//	second          4-----|
//	third                     5-|
func (f Flux[T]) WindowTimeout[W Flux[T]](size int, wait time.Duration, options ...Option) Flux[W] {
	return From(operators.WindowTimeout(f, size, wait, newWindow[T, W], options...))
}

// WindowEvery is [Flux.WindowBy] with a boundary once a period.
func (f Flux[T]) WindowEvery[W Flux[T]](period time.Duration, options ...Option) Flux[W] {
	return From(operators.WindowEvery(f, period, newWindow[T, W], options...))
}

// WindowBy ends a [Flux.Window] at each element of boundary. When boundary ends, so
// does the stream.
//
//	source    -1-2---3---4-|
//	boundary  -----x---x----
//	windows    1-2-| 3-| 4-|
func (f Flux[T]) WindowBy[U any, W Flux[T]](boundary millrace.Publisher[U], options ...Option) Flux[W] {
	return From(operators.WindowBy(f, boundary, newWindow[T, W], options...))
}

// WindowUntil ends a [Flux.Window] with each element that last accepts.
func (f Flux[T]) WindowUntil[W Flux[T]](last func(T) bool, options ...Option) Flux[W] {
	return From(operators.WindowUntil(f, last, newWindow[T, W], options...))
}

// WindowBefore starts a [Flux.Window] with each element that first accepts.
func (f Flux[T]) WindowBefore[W Flux[T]](first func(T) bool, options ...Option) Flux[W] {
	return From(operators.WindowBefore(f, first, newWindow[T, W], options...))
}

// WindowWhile ends a [Flux.Window] at each element that keep refuses, and discards that element.
func (f Flux[T]) WindowWhile[W Flux[T]](keep func(T) bool, options ...Option) Flux[W] {
	return From(operators.WindowWhile(f, keep, newWindow[T, W], options...))
}

// WindowUntilChanged starts a [Flux.Window] whenever the key differs from the one before.
func (f Flux[T]) WindowUntilChanged[K comparable, W Flux[T]](key func(T) K, options ...Option) Flux[W] {
	return From(operators.WindowUntilChanged(f, key, newWindow[T, W], options...))
}

// WindowWhen starts a [Flux.Window] at each element of openings, and ends it at the
// first signal of the stream that closing makes of that element.
//
//	source    -1-2-3-4-5-6-|
//	openings  a---b---------
//	window a  -1-2-3|
//	window b      -3-4-5|
//
// An opening waits while maxOpen windows are open. An element that no window
// delivers is discarded.
func (f Flux[T]) WindowWhen[U, V any, P millrace.Publisher[V], W Flux[T]](openings millrace.Publisher[U], closing func(U) P, maxOpen int, options ...Option) Flux[W] {
	return From(operators.WindowWhen(f, openings, closing, maxOpen, newWindow[T, W], options...))
}
