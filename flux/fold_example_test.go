package flux_test

import (
	"context"
	"fmt"
	"strings"

	"github.com/millrace-go/millrace/flux"
)

func ExampleFlux_Reduce() {
	result := flux.Range(1, 4).Reduce(1, func(product, n int) int { return product * n })
	fmt.Println(result.Block(context.Background()))
	// Output: 24 <nil>
}

func ExampleFlux_ReduceWith() {
	result := flux.Range(1, 3).ReduceWith(func() []int { return []int{0} }, func(all []int, n int) []int { return append(all, n) })
	fmt.Println(result.Block(context.Background()))
	// Output: [0 1 2 3] <nil>
}

func ExampleFlux_Collect() {
	counts := flux.Just("a", "b", "a").Collect(
		func() map[string]int { return map[string]int{} },
		func(counts map[string]int, word string) { counts[word]++ })
	fmt.Println(counts.Block(context.Background()))
	// Output: map[a:2 b:1] <nil>
}

func ExampleFlux_CollectList() {
	fmt.Println(flux.Range(1, 3).CollectList().Block(context.Background()))
	// Output: [1 2 3] <nil>
}

func ExampleFlux_CollectSortedList() {
	fmt.Println(flux.Just("b", "c", "a").CollectSortedList(strings.Compare).Block(context.Background()))
	// Output: [a b c] <nil>
}

func ExampleFlux_CollectMap() {
	fmt.Println(flux.Just("a", "bb", "c").CollectMap(func(s string) int { return len(s) }).Block(context.Background()))
	// Output: map[1:c 2:bb] <nil>
}

func ExampleFlux_CollectMultimap() {
	result := flux.Just("a", "bb", "c").CollectMultimap(func(s string) int { return len(s) })
	fmt.Println(result.Block(context.Background()))
	// Output: map[1:[a c] 2:[bb]] <nil>
}

func ExampleFlux_Count() {
	fmt.Println(flux.Just("a", "b").Count().Block(context.Background()))
	// Output: 2 <nil>
}

func ExampleFlux_All() {
	fmt.Println(flux.Just(2, 3, 4).All(func(n int) bool { return n%2 == 0 }).Block(context.Background()))
	// Output: false <nil>
}

func ExampleFlux_Any() {
	fmt.Println(flux.Just(1, 2, 3).Any(func(n int) bool { return n%2 == 0 }).Block(context.Background()))
	// Output: true <nil>
}

func ExampleHasElement() {
	fmt.Println(flux.HasElement(flux.Just("a", "b"), "c").Block(context.Background()))
	// Output: false <nil>
}

func ExampleFlux_HasElements() {
	fmt.Println(flux.Range(1, 3).HasElements().Block(context.Background()))
	// Output: true <nil>
}

func ExampleSum() {
	fmt.Println(flux.Sum(flux.Just(1.5, 2)).Block(context.Background()))
	// Output: 3.5 <nil>
}

func ExampleMin() {
	fmt.Println(flux.Min(flux.Just(3, 1, 2)).Block(context.Background()))
	// Output: 1 <nil>
}

func ExampleMax() {
	fmt.Println(flux.Max(flux.Just(-3, -1, -2)).Block(context.Background()))
	// Output: -1 <nil>
}

func ExampleAverage() {
	fmt.Println(flux.Average(flux.Just[uint8](200, 255)).Block(context.Background()))
	// Output: 227.5 <nil>
}
