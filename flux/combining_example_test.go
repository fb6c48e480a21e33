package flux_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
)

func ExampleCombineLatest() {
	fmt.Println(flux.CombineLatest(flux.Just(1), flux.Just(10, 20)).ToSlice(context.Background()))
	// Output: [[1 10] [1 20]] <nil>
}

func ExampleCombineLatest2() {
	fmt.Println(flux.CombineLatest2(flux.Just("a"), flux.Range(1, 3), strings.Repeat).ToSlice(context.Background()))
	// Output: [a aa aaa] <nil>
}

func ExampleCombineLatest3() {
	fmt.Println(flux.CombineLatest3(flux.Just("mill"), flux.Just("m"), flux.Just("h", "w"), strings.ReplaceAll).ToSlice(context.Background()))
	// Output: [hill will] <nil>
}

func ExampleFlux_WithLatestFrom() {
	fmt.Println(flux.Just("a", "b").WithLatestFrom(flux.Just(1, 2, 3), strings.Repeat).ToSlice(context.Background()))
	// Output: [aaa bbb] <nil>
}

func ExampleFlux_MergeWith() {
	fmt.Println(flux.Just(1, 2).MergeWith(flux.Just(3)).ToSlice(context.Background()))
	// Output: [1 2 3] <nil>
}

func ExampleMergeDelayError() {
	failed := flux.Error[int](errors.New("offline"))
	fmt.Println(flux.MergeDelayError(failed, flux.Just(1, 2)).ToSlice(context.Background()))
	// Output: [1 2] offline
}

func ExampleMergeSequential() {
	slow := flux.Just(1, 2).DelayElements(time.Millisecond)
	fmt.Println(flux.MergeSequential(slow, flux.Just(3, 4)).ToSlice(context.Background()))
	// Output: [1 2 3 4] <nil>
}

func ExampleMergeSequentialDelayError() {
	failed := flux.Error[int](errors.New("offline"))
	fmt.Println(flux.MergeSequentialDelayError(flux.Just(1), failed, flux.Just(2)).ToSlice(context.Background()))
	// Output: [1 2] offline
}

func ExampleMergeComparing() {
	fmt.Println(flux.MergeComparing(cmp.Compare[int], flux.Just(1, 4), flux.Just(2, 3)).ToSlice(context.Background()))
	// Output: [1 2 3 4] <nil>
}

func ExampleMergeComparingDelayError() {
	failed := flux.Error[int](errors.New("offline"))
	fmt.Println(flux.MergeComparingDelayError(cmp.Compare[int], flux.Just(1, 3), failed, flux.Just(2)).ToSlice(context.Background()))
	// Output: [1 2 3] offline
}

func ExampleFlux_MergeComparingWith() {
	fmt.Println(flux.Just("a", "c").MergeComparingWith(flux.Just("b"), strings.Compare).ToSlice(context.Background()))
	// Output: [a b c] <nil>
}

func ExampleMergePriority() {
	fmt.Println(flux.MergePriority(cmp.Compare[int], flux.Just(5, 6), flux.Never[int](), flux.Just(1, 9)).Take(4).ToSlice(context.Background()))
	// Output: [1 5 6 9] <nil>
}

func ExampleMergePriorityDelayError() {
	failed := flux.Error[int](errors.New("offline"))
	fmt.Println(flux.MergePriorityDelayError(cmp.Compare[int], failed, flux.Just(1, 2)).ToSlice(context.Background()))
	// Output: [1 2] offline
}

func ExampleFirstWithSignal() {
	fmt.Println(flux.FirstWithSignal(flux.Never[int](), flux.Just(1, 2)).ToSlice(context.Background()))
	// Output: [1 2] <nil>
}

func ExampleFirstWithValue() {
	failed := flux.Error[int](errors.New("offline"))
	fmt.Println(flux.FirstWithValue(failed, flux.Empty[int](), flux.Just(1, 2)).ToSlice(context.Background()))
	// Output: [1 2] <nil>
}

func ExampleFlux_Or() {
	fmt.Println(flux.Just("slow").DelayElements(time.Hour).Or(flux.Just("quick")).ToSlice(context.Background()))
	// Output: [quick] <nil>
}

func ExampleFlux_SwitchMap() {
	search := func(query string) mono.Mono[string] {
		if len(query) < 3 {
			return mono.Never[string]()
		}
		return mono.Just("found " + query)
	}
	fmt.Println(flux.Just("g", "go", "gopher").SwitchMap(search).ToSlice(context.Background()))
	// Output: [found gopher] <nil>
}

func ExampleSwitchOnNext() {
	fmt.Println(flux.SwitchOnNext(flux.Just(flux.Never[int](), flux.Just(1, 2))).ToSlice(context.Background()))
	// Output: [1 2] <nil>
}

func ExampleFlux_Join() {
	hour := func(string) mono.Mono[int64] { return mono.Delay(time.Hour) }
	pair := func(a, b string) string { return a + b }
	fmt.Println(flux.Just("a", "b").Join(flux.Just("1", "2"), hour, hour, pair, 10).ToSlice(context.Background()))
	// Output: [a1 b1 a2 b2] <nil>
}

func ExampleFlux_GroupJoin() {
	hour := func(string) mono.Mono[int64] { return mono.Delay(time.Hour) }
	group := func(a string, met []string) string { return a + strings.Join(met, "") }
	fmt.Println(flux.Just("a", "b").GroupJoin(flux.Just("1", "2"), hour, hour, group, 10).ToSlice(context.Background()))
	// Output: [a12 b12] <nil>
}
