// Package work holds the workloads that the table and the wider suites share.
package work

import (
	"context"

	"github.com/destel/rill"

	"github.com/millrace-go/millrace/bench/measure"
	"github.com/millrace-go/millrace/flux"
)

// ChannelSize is the buffer of every channel that a peer is free to size.
const ChannelSize = 256

// Stopped tells a peer's source whether to stop before element i. It looks at ctx
// once in 256 elements, which is the cheapest way to honour it.
func Stopped(ctx context.Context, i int) bool { return i%256 == 0 && ctx.Err() != nil }

// Identity returns i. It is also the checksum of a run that counts its elements.
func Identity(i int) int { return i }

// SumOf is the checksum of f over 0 to n-1, in any order.
func SumOf(f func(int) int) func(n int) int {
	return func(n int) (sum int) {
		for i := range n {
			sum += f(i)
		}
		return sum
	}
}

// Sum runs a stream and adds up its elements.
func Sum(stream flux.Flux[int]) (int, error) { return SumContext(context.Background(), stream) }

// SumContext is [Sum] under ctx.
func SumContext(ctx context.Context, stream flux.Flux[int]) (sum int, err error) {
	err = stream.ForEach(ctx, func(v int) error { sum += v; return nil })
	return sum, err
}

// OneByOne builds and runs a whole pipeline for each element.
func OneByOne(run func(context.Context, int) (int, error)) measure.Func {
	return func(t *measure.Trial) (sum int, _ error) {
		for i := range t.N {
			v, err := run(t.Ctx, i)
			if err != nil {
				return 0, err
			}
			sum += v
		}
		return sum, nil
	}
}

// RillSum is [Sum] for rill.
func RillSum(stream <-chan rill.Try[int]) (sum int, err error) {
	err = rill.ForEach(stream, 1, func(v int) error { sum += v; return nil })
	return sum, err
}

// RillRange is a stream of count integers from start. rill takes any channel
// as a stream, and this one is faster than its own unbuffered sources.
func RillRange(ctx context.Context, start, count int) <-chan rill.Try[int] {
	stream := make(chan rill.Try[int], min(count, ChannelSize))
	go func() {
		defer close(stream)
		for i := range count {
			if Stopped(ctx, i) {
				stream <- rill.Try[int]{Error: ctx.Err()}
				return
			}
			stream <- rill.Try[int]{Value: start + i}
		}
	}()
	return stream
}

// ChannelRange is [RillRange] by hand.
func ChannelRange(n int) <-chan int { return ChannelRangeContext(context.Background(), n) }

// ChannelRangeContext is [ChannelRange], cut short if ctx is cancelled.
func ChannelRangeContext(ctx context.Context, n int) <-chan int {
	stream := make(chan int, ChannelSize)
	go func() {
		defer close(stream)
		for i := range n {
			if Stopped(ctx, i) {
				return
			}
			stream <- i
		}
	}()
	return stream
}
