package flux

import (
	"time"

	"github.com/millrace-go/millrace/operators"
)

// A Retention limits what [Flux.Replay] and [Flux.Cache] keep.
type Retention = operators.Retention

// History keeps only the last n elements.
func History(n int) Retention { return operators.History(n) }

// TTL keeps each element of a Replay, or the completed run of a Cache, only for d.
func TTL(d time.Duration) Retention { return operators.TTL(d) }

// MaxAge keeps each element only for d. Unlike [TTL], it also holds for a Cache whose
// source still runs.
func MaxAge(d time.Duration) Retention { return operators.MaxAge(d) }

// Replay returns a [Connectable] that starts each subscriber with the past
// elements: all of them, unless [History] or [TTL] is given.
//
//	source              -1-2-3-4-|
//	History(2), late          ^(23)4-|
//
// It runs up to 256 elements, plus its history, ahead of the slowest subscriber.
// Each subscriber runs on a goroutine of its own. Expired elements are freed
// when the next element or subscriber comes.
func (f Flux[T]) Replay[_ lazy](limits ...Retention) Connectable[T] {
	return Connectable[T]{operators.Replay(f, limits...)}
}

// Cache is [Flux.Replay] that its first subscriber connects, and that runs to its
// end even if all of them leave. A run that fails is not kept: the next subscriber
// starts another. So does the first to come [TTL] or [MaxAge] after a run has
// completed. For an endless source, give a [History] or a MaxAge.
func (f Flux[T]) Cache[_ lazy](limits ...Retention) Flux[T] {
	return From(operators.Cache(f, limits...))
}
