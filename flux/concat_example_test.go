package flux_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
)

func ExampleConcat() {
	fmt.Println(flux.Concat(flux.Range(1, 2), mono.Just(9)).ToSlice(context.Background()))
	// Output: [1 2 9] <nil>
}

func ExampleConcatDelayError() {
	result := flux.ConcatDelayError(flux.Error[int](errors.New("boom")), flux.Range(1, 2))
	fmt.Println(result.ToSlice(context.Background()))
	// Output: [1 2] boom
}

func ExampleFlux_ConcatMap() {
	result := flux.Just(10, 20).ConcatMap(func(n int) flux.Flux[int] { return flux.Range(n, 2) })
	fmt.Println(result.ToSlice(context.Background()))
	// Output: [10 11 20 21] <nil>
}

func ExampleFlux_ConcatWith() {
	fmt.Println(flux.Range(1, 2).ConcatWith(mono.Just(9)).ToSlice(context.Background()))
	// Output: [1 2 9] <nil>
}

func ExampleFlux_ConcatWithValues() {
	fmt.Println(flux.Range(1, 2).ConcatWithValues(8, 9).ToSlice(context.Background()))
	// Output: [1 2 8 9] <nil>
}

func ExampleFlux_StartWith() {
	fmt.Println(flux.Range(1, 2).StartWith(8, 9).ToSlice(context.Background()))
	// Output: [8 9 1 2] <nil>
}

func ExampleFlux_SwitchIfEmpty() {
	fmt.Println(flux.Empty[int]().SwitchIfEmpty(flux.Range(1, 2)).ToSlice(context.Background()))
	// Output: [1 2] <nil>
}

func ExampleFlux_DefaultIfEmpty() {
	fmt.Println(flux.Empty[string]().DefaultIfEmpty("none").ToSlice(context.Background()))
	// Output: [none] <nil>
}

func ExampleFlux_IgnoreElements() {
	fmt.Println(flux.Range(1, 3).IgnoreElements().BlockOptional(context.Background()))
	// Output: 0 false <nil>
}

func ExampleFlux_Then() {
	fmt.Println(flux.Range(1, 3).Then(mono.Just("done")).Block(context.Background()))
	// Output: done <nil>
}

func ExampleFlux_ThenMany() {
	fmt.Println(flux.Range(1, 3).ThenMany(flux.Just("a", "b")).ToSlice(context.Background()))
	// Output: [a b] <nil>
}

func ExampleFlux_ThenEmpty() {
	commit := mono.FromRunnable(func(context.Context) error { return errors.New("commit failed") })
	fmt.Println(flux.Range(1, 3).ThenEmpty(commit).Block(context.Background()))
	// Output: {} commit failed
}

func ExampleFlux_DelayUntil() {
	save := func(n int) mono.Mono[int] { return mono.Just(n).DoOnNext(func(n int) { fmt.Println("saved", n) }) }
	fmt.Println(flux.Range(1, 2).DelayUntil(save).ToSlice(context.Background()))
	// Output:
	// saved 1
	// saved 2
	// [1 2] <nil>
}

func ExampleFlatMapMany() {
	result := flux.FlatMapMany(mono.Just(3), func(n int) flux.Flux[int] { return flux.Range(0, n) })
	fmt.Println(result.ToSlice(context.Background()))
	// Output: [0 1 2] <nil>
}

func ExampleFlux_Expand() {
	tree := map[string][]string{"/": {"a", "b"}, "a": {"a1", "a2"}, "b": {"b1"}}
	result := flux.Just("/").Expand(func(dir string) flux.Flux[string] { return flux.FromSlice(tree[dir]) })
	fmt.Println(result.ToSlice(context.Background()))
	// Output: [/ a b a1 a2 b1] <nil>
}

func ExampleFlux_ExpandDeep() {
	tree := map[string][]string{"/": {"a", "b"}, "a": {"a1", "a2"}, "b": {"b1"}}
	result := flux.Just("/").ExpandDeep(func(dir string) flux.Flux[string] { return flux.FromSlice(tree[dir]) })
	fmt.Println(result.ToSlice(context.Background()))
	// Output: [/ a a1 a2 b b1] <nil>
}
