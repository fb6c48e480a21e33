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
func OneByOne(run func(int) (int, error)) measure.Func {
	return func(t *measure.Trial) (sum int, _ error) {
		for i := range t.N {
			v, err := run(i)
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
func RillRange(start, count int) <-chan rill.Try[int] {
	stream := make(chan rill.Try[int], min(count, ChannelSize))
	go func() {
		defer close(stream)
		for i := range count {
			stream <- rill.Try[int]{Value: start + i}
		}
	}()
	return stream
}

// ChannelRange is [RillRange] by hand.
func ChannelRange(n int) <-chan int {
	stream := make(chan int, ChannelSize)
	go func() {
		defer close(stream)
		for i := range n {
			stream <- i
		}
	}()
	return stream
}
