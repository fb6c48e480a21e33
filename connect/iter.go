package connect

import (
	"context"
	"iter"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/internal/fault"
)

// FromSeq2 sends the values of an iterator, and fails with its first error other
// than [millrace.ErrSkip]. It is the inverse of Flux.Seq.
func FromSeq2[T any](seq iter.Seq2[T, error]) flux.Flux[T] {
	return source(fault.Check("FromSeq2").Given("seq", seq != nil), func(ctx context.Context, emit func(T) bool) error {
		for element, err := range seq {
			if isSkip(err) {
				if ctx.Err() != nil {
					return context.Cause(ctx)
				}
			} else if err != nil || !emit(element) {
				return err
			}
		}
		return nil
	})
}

// A Pair is one step of an [iter.Seq2].
type Pair[K, V any] struct {
	Key   K
	Value V
}

// FromPairs sends the pairs of an iterator such as maps.All.
func FromPairs[K, V any](seq iter.Seq2[K, V]) flux.Flux[Pair[K, V]] {
	return source(fault.Check("FromPairs").Given("seq", seq != nil), func(_ context.Context, emit func(Pair[K, V]) bool) error {
		seq(func(key K, value V) bool { return emit(Pair[K, V]{key, value}) })
		return nil
	})
}

// ToSeq is Flux.Seq for functions that take an [iter.Seq], such as slices.Sorted.
// A failure ends the iteration; err then returns it, until seq is used again. The
// two are for one goroutine at a time.
func ToSeq[T any](ctx context.Context, src millrace.Publisher[T]) (seq iter.Seq[T], err func() error) {
	var failure error
	return func(yield func(T) bool) {
		failure = nil
		for element, err := range flux.From(src).Seq(ctx) {
			if failure = err; err != nil || !yield(element) {
				return
			}
		}
	}, func() error { return failure }
}

// ToPairs is [ToSeq] for functions that take an [iter.Seq2], such as maps.Collect.
func ToPairs[K, V any](ctx context.Context, src millrace.Publisher[Pair[K, V]]) (seq iter.Seq2[K, V], err func() error) {
	pairs, err := ToSeq(ctx, src)
	return func(yield func(K, V) bool) {
		pairs(func(p Pair[K, V]) bool { return yield(p.Key, p.Value) })
	}, err
}
