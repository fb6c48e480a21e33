package flux_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
)

func ExampleFlux_BufferWeighted() {
	bytes := func(s string) int { return len(s) }
	fmt.Println(flux.Just("ab", "cd", "efg", "too long", "h").BufferWeighted(100, 5, bytes, time.Minute).ToSlice(context.Background()))
	// Output: [[ab cd] [efg] [too long] [h]] <nil>
}

func ExampleFlushOnError() {
	rows := flux.Range(1, 3).ConcatWith(flux.Error[int](errors.New("connection lost")))
	fmt.Println(rows.BufferTimeout(2, time.Minute, flux.FlushOnError()).ForEach(context.Background(), func(batch []int) error {
		fmt.Println(batch)
		return nil
	}))
	// Output:
	// [1 2]
	// [3]
	// connection lost
}

func ExampleFlux_ExpandConcurrently() {
	links := map[string][]string{"/": {"/a", "/b"}, "/a": {"/", "/c"}}
	seen := map[string]bool{}
	found, err := flux.Just("/").ExpandConcurrently(func(page string) flux.Flux[string] {
		if seen[page] {
			return flux.Empty[string]()
		}
		seen[page] = true
		return flux.FromSlice(links[page])
	}, 8).Distinct(flux.Self).ToSlice(context.Background())
	slices.Sort(found)
	fmt.Println(found, err)
	// Output: [/ /a /b /c] <nil>
}

func ExampleMergeAll() {
	shards := []flux.Flux[int]{flux.Just(1, 2), flux.Just(3)}
	fmt.Println(flux.Sum(flux.MergeAll(shards)).Block(context.Background()))
	// Output: 6 <nil>
}

func ExamplePublishers() {
	calls := []mono.Mono[string]{mono.Just("a"), mono.Just("b")}
	fmt.Println(flux.Concat(flux.Publishers(calls)...).ToSlice(context.Background()))
	// Output: [a b] <nil>
}

func ExampleFlux_ReduceFromFirst() {
	product := func(a, b int) int { return a * b }
	fmt.Println(flux.Just(2, 3, 4).ReduceFromFirst(product).Block(context.Background()))
	fmt.Println(flux.Empty[int]().ReduceFromFirst(product).BlockOptional(context.Background()))
	// Output:
	// 24 <nil>
	// 0 false <nil>
}

func ExampleFlux_ScanFromFirst() {
	fmt.Println(flux.Just(-3, -5, -1).ScanFromFirst(func(a, b int) int { return max(a, b) }).ToSlice(context.Background()))
	// Output: [-3 -3 -1] <nil>
}

func ExampleFlux_DistinctUntilChangedFunc() {
	near := func(last, next float64) bool { return math.Abs(next-last) < 1 }
	fmt.Println(flux.Just(20, 20.6, 21.2, 21.3).DistinctUntilChangedFunc(near).ToSlice(context.Background()))
	// Output: [20 21.2] <nil>
}

func ExampleMaxAge() {
	prices := flux.Just(100, 101).Cache(flux.MaxAge(time.Minute))
	fmt.Println(prices.ToSlice(context.Background()))
	// Output: [100 101] <nil>
}

func ExampleFlux_TimeoutFirst() {
	fmt.Println(flux.Never[string]().TimeoutFirst(time.Millisecond).ToSlice(context.Background()))
	// Output: [] millrace: timeout: TimeoutFirst: no first element within 1ms
}

func ExampleFlux_TimeoutTotal() {
	_, err := flux.Interval(time.Millisecond).TimeoutTotal(5 * time.Millisecond).ToSlice(context.Background())
	fmt.Println(err)
	// Output: millrace: timeout: TimeoutTotal: no end within 5ms
}

func ExampleFlux_TimeoutOr() {
	fmt.Println(flux.Never[string]().TimeoutOr(time.Millisecond, flux.Just("stale", "rows")).ToSlice(context.Background()))
	// Output: [stale rows] <nil>
}
