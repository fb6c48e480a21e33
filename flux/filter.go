package flux

import "github.com/millrace-go/millrace/operators"

// Filter sends the elements that keep accepts. It discards the others, and asks
// for one more in place of each.
func (f Flux[T]) Filter[_ lazy](keep func(T) bool) Flux[T] { return From(operators.Filter(f, keep)) }

// Take sends the first n elements, then cancels the upstream and completes. It
// never requests more than n, and with 0 it does not start the upstream.
func (f Flux[T]) Take[_ lazy](n int) Flux[T] { return From(operators.Take(f, n)) }
