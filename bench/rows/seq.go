package rows

import (
	"context"
	"iter"

	"github.com/millrace-go/millrace/bench/work"
)

// The stages of an iter.Seq chain. They are kept from being inlined, as in a
// chain that is put together at run time; inlined, it is a plain loop.

const seqChain = "iter.Seq chain"

//go:noinline
func seqRange(ctx context.Context, start, count int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := range count {
			if work.Stopped(ctx, i) || !yield(start+i) {
				return
			}
		}
	}
}

//go:noinline
func seqMap(source iter.Seq[int], f func(int) int) iter.Seq[int] {
	return func(yield func(int) bool) {
		source(func(v int) bool { return yield(f(v)) })
	}
}

//go:noinline
func seqFilter(source iter.Seq[int], keep func(int) bool) iter.Seq[int] {
	return func(yield func(int) bool) {
		source(func(v int) bool { return !keep(v) || yield(v) })
	}
}

//go:noinline
func seqFlatMap(source iter.Seq[int], f func(int) iter.Seq[int]) iter.Seq[int] {
	return func(yield func(int) bool) {
		more := true
		forward := func(v int) bool { more = yield(v); return more }
		source(func(v int) bool { f(v)(forward); return more })
	}
}

//go:noinline
func seqBatches(source iter.Seq[int], size int) iter.Seq[[]int] {
	return func(yield func([]int) bool) {
		batch := make([]int, 0, size)
		for v := range source {
			if batch = append(batch, v); len(batch) == size {
				if !yield(batch) {
					return
				}
				batch = make([]int, 0, size)
			}
		}
		if len(batch) > 0 {
			yield(batch)
		}
	}
}

//go:noinline
func seqSum(source iter.Seq[int]) (sum int) {
	source(func(v int) bool { sum += v; return true })
	return sum
}
