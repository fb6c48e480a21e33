package flux_test

import (
	"context"
	"fmt"
	"strings"

	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
)

func ExampleFlux_Filter() {
	fmt.Println(flux.Range(1, 5).Filter(func(n int) bool { return n%2 == 0 }).ToSlice(context.Background()))
	// Output: [2 4] <nil>
}

func ExampleFlux_FilterWhen() {
	inStock := func(name string) mono.Mono[bool] { return mono.Just(name != "pear") }
	fmt.Println(flux.Just("fig", "pear").FilterWhen(inStock).ToSlice(context.Background()))
	// Output: [fig] <nil>
}

func ExampleFlux_Take() {
	fmt.Println(flux.Range(1, 5).Take(2).ToSlice(context.Background()))
	// Output: [1 2] <nil>
}

func ExampleFlux_TakeWhile() {
	fmt.Println(flux.Just(1, 2, 3, 1).TakeWhile(func(n int) bool { return n < 3 }).ToSlice(context.Background()))
	// Output: [1 2] <nil>
}

func ExampleFlux_TakeUntil() {
	fmt.Println(flux.Just(1, 2, 3, 1).TakeUntil(func(n int) bool { return n == 3 }).ToSlice(context.Background()))
	// Output: [1 2 3] <nil>
}

func ExampleFlux_TakeLast() {
	fmt.Println(flux.Range(1, 5).TakeLast(2).ToSlice(context.Background()))
	// Output: [4 5] <nil>
}

func ExampleFlux_Skip() {
	fmt.Println(flux.Range(1, 5).Skip(2).ToSlice(context.Background()))
	// Output: [3 4 5] <nil>
}

func ExampleFlux_SkipWhile() {
	fmt.Println(flux.Just(1, 2, 3, 1).SkipWhile(func(n int) bool { return n < 3 }).ToSlice(context.Background()))
	// Output: [3 1] <nil>
}

func ExampleFlux_SkipUntil() {
	fmt.Println(flux.Just(1, 2, 3, 1).SkipUntil(func(n int) bool { return n == 2 }).ToSlice(context.Background()))
	// Output: [2 3 1] <nil>
}

func ExampleFlux_SkipLast() {
	fmt.Println(flux.Range(1, 5).SkipLast(2).ToSlice(context.Background()))
	// Output: [1 2 3] <nil>
}

func ExampleFlux_Distinct() {
	fmt.Println(flux.Just("a", "B", "A", "b", "c").Distinct(strings.ToLower).ToSlice(context.Background()))
	// Output: [a B c] <nil>
}

func ExampleFlux_DistinctUntilChanged() {
	fmt.Println(flux.Just(0, 0, 1, 1, 0).DistinctUntilChanged(flux.Self).ToSlice(context.Background()))
	// Output: [0 1 0] <nil>
}

func ExampleSelf() {
	fmt.Println(flux.Just(1, 2, 1).Distinct(flux.Self).ToSlice(context.Background()))
	// Output: [1 2] <nil>
}

func ExampleFlux_Next() {
	fmt.Println(flux.Range(1, 3).Next().Block(context.Background()))
	// Output: 1 <nil>
}

func ExampleFlux_ElementAt() {
	fmt.Println(flux.Range(1, 3).ElementAt(2).Block(context.Background()))
	fmt.Println(flux.Range(1, 3).ElementAt(3).Block(context.Background()))
	// Output:
	// 3 <nil>
	// 0 millrace: no value: ElementAt: no element at index 3
}

func ExampleFlux_Last() {
	fmt.Println(flux.Range(1, 3).Last().Block(context.Background()))
	// Output: 3 <nil>
}

func ExampleFlux_Single() {
	fmt.Println(flux.Just(1).Single().Block(context.Background()))
	fmt.Println(flux.Just(1, 2).Single().Block(context.Background()))
	// Output:
	// 1 <nil>
	// 0 millrace: overflow: Single: the stream has more than one element
}

func ExampleFlux_SingleOrEmpty() {
	fmt.Println(flux.Empty[int]().SingleOrEmpty().DefaultIfEmpty(-1).Block(context.Background()))
	// Output: -1 <nil>
}
