package flux_test

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
)

func ExampleFlux_BufferUntil() {
	fmt.Println(flux.Just("a", "b", ".", "c").BufferUntil(func(s string) bool { return s == "." }).ToSlice(context.Background()))
	// Output: [[a b .] [c]] <nil>
}

func ExampleFlux_BufferBefore() {
	fmt.Println(flux.Just("#", "a", "#", "b").BufferBefore(func(s string) bool { return s == "#" }).ToSlice(context.Background()))
	// Output: [[# a] [# b]] <nil>
}

func ExampleFlux_BufferWhile() {
	fmt.Println(flux.Just(1, 2, 0, 0, 3).BufferWhile(func(n int) bool { return n > 0 }).ToSlice(context.Background()))
	// Output: [[1 2] [3]] <nil>
}

func ExampleFlux_BufferUntilChanged() {
	fmt.Println(flux.Just("a", "A", "b", "a").BufferUntilChanged(strings.ToLower).ToSlice(context.Background()))
	// Output: [[a A] [b] [a]] <nil>
}

func ExampleFlux_BufferSliding() {
	fmt.Println(flux.Range(1, 4).BufferSliding(3, 1).ToSlice(context.Background()))
	// Output: [[1 2 3] [2 3 4] [3 4] [4]] <nil>
}

func ExampleFlux_BufferBy() {
	fmt.Println(flux.Range(1, 3).BufferBy(flux.Interval(time.Hour)).ToSlice(context.Background()))
	// Output: [[1 2 3]] <nil>
}

func ExampleFlux_BufferEvery() {
	fmt.Println(flux.Range(1, 3).BufferEvery(time.Hour).ToSlice(context.Background()))
	// Output: [[1 2 3]] <nil>
}

func ExampleFlux_BufferWhen() {
	lengths := flux.Just(time.Hour, 2*time.Hour)
	fmt.Println(flux.Range(1, 3).BufferWhen(lengths, mono.Delay, 2).ToSlice(context.Background()))
	// Output: [[1 2 3] [1 2 3]] <nil>
}
