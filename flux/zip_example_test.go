package flux_test

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-go/millrace/flux"
)

func ExampleFlux_ZipWith() {
	fmt.Println(flux.Just("a", "b", "c").ZipWith(flux.Range(1, 2), strings.Repeat).ToSlice(context.Background()))
	// Output: [a bb] <nil>
}

func ExampleFlux_ZipWithIterable() {
	fmt.Println(flux.Just("a", "b").ZipWithIterable(slices.Values([]int{3, 2, 1}), strings.Repeat).ToSlice(context.Background()))
	// Output: [aaa bb] <nil>
}

func ExampleZip() {
	fmt.Println(flux.Zip(flux.Range(1, 2), flux.Range(10, 5)).ToSlice(context.Background()))
	// Output: [[1 10] [2 11]] <nil>
}

func ExampleZip2() {
	fmt.Println(flux.Zip2(flux.Just("a", "b"), flux.Just(2, 3), strings.Repeat).ToSlice(context.Background()))
	// Output: [aa bbb] <nil>
}

func ExampleZip3() {
	edits := flux.Zip3(flux.Just("mill", "race"), flux.Just("m", "r"), flux.Just("h", "p"), strings.ReplaceAll)
	fmt.Println(edits.ToSlice(context.Background()))
	// Output: [hill pace] <nil>
}

func ExampleZip4() {
	edits := flux.Zip4(flux.Just("aaa", "bbb"), flux.Just("a", "b"), flux.Just("x", "y"), flux.Range(1, 2), strings.Replace)
	fmt.Println(edits.ToSlice(context.Background()))
	// Output: [xaa yyb] <nil>
}
