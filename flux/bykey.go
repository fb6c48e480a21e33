package flux

import (
	"context"

	"github.com/millrace-go/millrace/operators"
)

// MapAsyncByKey calls fn for up to concurrency elements at a time, on goroutines of
// its own, but for the elements of one key one after another. Results are in order
// within a key, and otherwise sent as they come.
//
//	source   -a-A-b-B---------|     a and A share a key, as do b and B
//	key a     a--------A----
//	key b         b--B---
//	result   --------b-a-B--A-|
//
// Beside the calls that run, up to 256 elements, or [Prefetch], wait over all keys.
// A slow key delays no other until that many wait. There may be any number
// of keys, because it remembers only those in flight. The first error cancels the other
// calls; with [DelayErrors] every key goes on, also the one that failed. An element
// that gives no result is discarded.
func (f Flux[T]) MapAsyncByKey[K comparable, R any](key func(T) K, fn func(context.Context, T) (R, error), concurrency int, options ...Option) Flux[R] {
	return From(operators.MapAsyncByKey(f, key, fn, concurrency, options...))
}
