package flux_test

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/schedulers"
)

func ExampleFlux_FlatMap() {
	lookUp := func(id int) mono.Mono[string] {
		return mono.FromSupplier(func() string { return fmt.Sprint("user", id) }).SubscribeOn(schedulers.BoundedElastic())
	}
	fmt.Println(flux.Range(1, 3).FlatMap(lookUp, 2).Sort(cmp.Compare).ToSlice(context.Background()))
	// Output: [user1 user2 user3] <nil>
}

func ExampleFlux_FlatMapSequential() {
	pair := func(n int) flux.Flux[int] { return flux.Range(n, 2).SubscribeOn(schedulers.Parallel()) }
	fmt.Println(flux.Just(10, 20).FlatMapSequential(pair, 2).ToSlice(context.Background()))
	// Output: [10 11 20 21] <nil>
}

func ExampleFlux_MapAsync() {
	square := func(_ context.Context, n int) (int, error) { return n * n, nil }
	fmt.Println(flux.Range(1, 4).MapAsync(square, 2).ToSlice(context.Background()))
	// Output: [1 4 9 16] <nil>
}

func ExampleFlux_MapAsyncUnordered() {
	square := func(_ context.Context, n int) (int, error) { return n * n, nil }
	fmt.Println(flux.Sum(flux.Range(1, 4).MapAsyncUnordered(square, 2)).Block(context.Background()))
	// Output: 30 <nil>
}

func ExampleMerge() {
	fmt.Println(flux.Merge(flux.Never[int](), flux.Range(1, 2)).Take(2).ToSlice(context.Background()))
	// Output: [1 2] <nil>
}

func ExamplePrefetch() {
	source := flux.Range(1, 2).DoOnRequest(func(n int64) { fmt.Println("request", n) })
	fmt.Println(source.PublishOn(schedulers.Single(), flux.Prefetch(8)).ToSlice(context.Background()))
	// Output:
	// request 8
	// [1 2] <nil>
}

func ExampleDelayErrors() {
	half := func(_ context.Context, n int) (int, error) {
		if n%2 == 1 {
			return 0, fmt.Errorf("%d is odd", n)
		}
		return n / 2, nil
	}
	fmt.Println(flux.Just(2, 3, 4).MapAsync(half, 2, flux.DelayErrors()).ToSlice(context.Background()))
	// Output: [1 2] 3 is odd
}

func ExampleFlux_SubscribeOn() {
	result := flux.FromSeq(strings.FieldsSeq("read slowly")).SubscribeOn(schedulers.BoundedElastic())
	fmt.Println(result.ToSlice(context.Background()))
	// Output: [read slowly] <nil>
}

func ExampleFlux_PublishOn() {
	fmt.Println(flux.Just("a", "b").PublishOn(schedulers.Parallel()).Map(strings.ToUpper).ToSlice(context.Background()))
	// Output: [A B] <nil>
}

func ExampleFlux_CancelOn() {
	source := flux.Just(1).ConcatWith(flux.Never[int]()).DoOnCancel(func() { fmt.Println("disconnecting") })
	fmt.Println(source.CancelOn(schedulers.BoundedElastic()).Take(1).ToSlice(context.Background()))
	// Output:
	// disconnecting
	// [1] <nil>
}
