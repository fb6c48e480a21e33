package flux

import "github.com/millrace-go/millrace/operators"

// Skip discards the first n elements.
func (f Flux[T]) Skip[_ lazy](n int) Flux[T] { return From(operators.Skip(f, n)) }

// SkipWhile discards elements while skip accepts them, and sends all the rest.
func (f Flux[T]) SkipWhile[_ lazy](skip func(T) bool) Flux[T] {
	return From(operators.SkipWhile(f, skip))
}

// SkipUntil discards elements until start accepts one, and sends that and all the rest.
func (f Flux[T]) SkipUntil[_ lazy](start func(T) bool) Flux[T] {
	return From(operators.SkipUntil(f, start))
}

// SkipLast discards the last n elements. It holds n, and sends each when the nth
// after it arrives.
func (f Flux[T]) SkipLast[_ lazy](n int) Flux[T] { return From(operators.SkipLast(f, n)) }
