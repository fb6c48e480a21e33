package flux_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/schedulers"
)

// printWindows prints each window as a slice.
func printWindows[T any](windows flux.Flux[flux.Flux[T]]) {
	fmt.Println(windows.ConcatMap(func(w flux.Flux[T]) mono.Mono[[]T] { return w.CollectList() }).ToSlice(context.Background()))
}

// printRails prints the elements of all the rails, sorted.
func printRails[T cmp.Ordered](p flux.ParallelFlux[T]) {
	fmt.Println(p.CollectSortedList(cmp.Compare).Block(context.Background()))
}

func ExampleFlux_GroupBy() {
	fmt.Println(flux.Just("ant", "bee", "ape").
		GroupBy(func(word string) string { return word[:1] }).
		FlatMapSequential(func(g flux.Group[string, string]) mono.Mono[string] {
			return g.CollectList().Map(func(words []string) string { return g.Key + ":" + strings.Join(words, ",") })
		}, 26).
		ToSlice(context.Background()))
	// Output: [a:ant,ape b:bee] <nil>
}

func ExampleFlux_Window() {
	printWindows(flux.Range(1, 5).Window(2))
	// Output: [[1 2] [3 4] [5]] <nil>
}

func ExampleFlux_WindowSliding() {
	printWindows(flux.Range(1, 4).WindowSliding(3, 2))
	// Output: [[1 2 3] [3 4]] <nil>
}

func ExampleFlux_WindowTimeout() {
	printWindows(flux.Range(1, 3).WindowTimeout(2, time.Minute))
	// Output: [[1 2] [3]] <nil>
}

func ExampleFlux_WindowEvery() {
	printWindows(flux.Range(1, 3).WindowEvery(time.Minute))
	// Output: [[1 2 3]] <nil>
}

func ExampleFlux_WindowBy() {
	printWindows(flux.Range(1, 3).WindowBy(flux.Interval(time.Minute)))
	// Output: [[1 2 3]] <nil>
}

func ExampleFlux_WindowUntil() {
	printWindows(flux.Just("a", ";", "b").WindowUntil(func(s string) bool { return s == ";" }))
	// Output: [[a ;] [b]] <nil>
}

func ExampleFlux_WindowBefore() {
	printWindows(flux.Just("#", "a", "#", "b").WindowBefore(func(s string) bool { return s == "#" }))
	// Output: [[# a] [# b]] <nil>
}

func ExampleFlux_WindowWhile() {
	printWindows(flux.Just("a", "b", "", "c").WindowWhile(func(s string) bool { return s != "" }))
	// Output: [[a b] [c]] <nil>
}

func ExampleFlux_WindowUntilChanged() {
	printWindows(flux.Just(11, 12, 21, 13).WindowUntilChanged(func(n int) int { return n / 10 }))
	// Output: [[11 12] [21] [13]] <nil>
}

func ExampleFlux_WindowWhen() {
	printWindows(flux.Range(1, 3).WindowWhen(flux.Just(time.Minute, time.Hour), flux.Interval, 2))
	// Output: [[1 2 3] [1 2 3]] <nil>
}

func ExampleFlux_Parallel() {
	fmt.Println(flux.Range(1, 100).
		Parallel(4).
		RunOn(schedulers.Parallel()).
		Map(func(n int) int { return n * n }).
		Reduce(func(a, b int) int { return a + b }).
		Block(context.Background()))
	// Output: 338350 <nil>
}

func ExampleParallelFrom() {
	printRails(flux.ParallelFrom(flux.Just(1, 3), flux.Just(2)))
	// Output: [1 2 3] <nil>
}

func ExampleParallelFlux_RunOn() {
	printRails(flux.Range(1, 4).Parallel(2).RunOn(schedulers.Parallel()).Map(func(n int) int { return n * n }))
	// Output: [1 4 9 16] <nil>
}

func ExampleParallelFlux_Map() {
	printRails(flux.Range(1, 4).Parallel(2).Map(strconv.Itoa))
	// Output: [1 2 3 4] <nil>
}

func ExampleParallelFlux_TryMap() {
	printRails(flux.Just("2", "1").Parallel(2).TryMap(func(_ context.Context, s string) (int, error) { return strconv.Atoi(s) }))
	// Output: [1 2] <nil>
}

func ExampleParallelFlux_Filter() {
	printRails(flux.Range(1, 4).Parallel(2).Filter(func(n int) bool { return n > 2 }))
	// Output: [3 4] <nil>
}

func ExampleParallelFlux_FlatMap() {
	printRails(flux.ParallelFrom(flux.Just(1, 3), flux.Just(2)).FlatMap(func(n int) mono.Mono[int] { return mono.Just(-n) }, 4))
	// Output: [-3 -2 -1] <nil>
}

func ExampleParallelFlux_ConcatMap() {
	printRails(flux.ParallelFrom(flux.Just(1, 3), flux.Just(2)).ConcatMap(func(n int) flux.Flux[int] { return flux.Just(n, n) }))
	// Output: [1 1 2 2 3 3] <nil>
}

func ExampleParallelFlux_ReduceWith() {
	printRails(flux.ParallelFrom(flux.Just(1, 3), flux.Just(2)).ReduceWith(func() int { return 0 }, func(a, b int) int { return a + b }))
	// Output: [2 4] <nil>
}

func ExampleParallelFlux_Collect() {
	printRails(flux.ParallelFrom(flux.Just(1, 3), flux.Just(2)).
		Collect(func() map[int]bool { return map[int]bool{} }, func(set map[int]bool, n int) { set[n] = true }).
		Map(func(set map[int]bool) int { return len(set) }))
	// Output: [1 2] <nil>
}

func ExampleParallelFlux_TransformGroups() {
	printRails(flux.ParallelFrom(flux.Just(1, 3), flux.Just(2)).TransformGroups(func(rail flux.Group[int, int]) flux.Flux[int] { return rail.Take(1) }))
	// Output: [1 2] <nil>
}

func ExampleParallelFlux_Transform() {
	printRails(flux.Range(1, 4).Parallel(2).Transform(func(p flux.ParallelFlux[int]) flux.ParallelFlux[int] {
		return p.Map(func(n int) int { return n * n })
	}))
	// Output: [1 4 9 16] <nil>
}

func ExampleParallelFlux_Name() {
	printRails(flux.ParallelFrom(flux.Just(1, 3), flux.Just(2)).Name("orders"))
	// Output: [1 2 3] <nil>
}

func ExampleParallelFlux_Tag() {
	printRails(flux.ParallelFrom(flux.Just(1, 3), flux.Just(2)).Tag("region", "eu"))
	// Output: [1 2 3] <nil>
}

func ExampleParallelFlux_Hide() {
	printRails(flux.ParallelFrom(flux.Just(1, 3), flux.Just(2)).Hide())
	// Output: [1 2 3] <nil>
}

func ExampleParallelFlux_Log() {
	printRails(flux.ParallelFrom(flux.Just(1, 3), flux.Just(2)).Log(slog.Default(), slog.LevelDebug))
	// Output: [1 2 3] <nil>
}

func ExampleParallelFlux_Parallelism() {
	fmt.Println(flux.Range(1, 4).Parallel(2).Parallelism())
	// Output: 2
}

func ExampleParallelFlux_As() {
	fmt.Println(flux.Range(1, 4).Parallel(2).As(func(p flux.ParallelFlux[int]) int { return p.Parallelism() }))
	// Output: 2
}

func ExampleParallelFlux_Groups() {
	fmt.Println(flux.Range(1, 4).Parallel(2).Groups().Map(func(rail flux.Group[int, int]) int { return rail.Key }).ToSlice(context.Background()))
	// Output: [0 1] <nil>
}

func ExampleParallelFlux_Sequential() {
	fmt.Println(flux.Range(1, 4).Parallel(2).RunOn(schedulers.Parallel()).Sequential().Sort(cmp.Compare).ToSlice(context.Background()))
	// Output: [1 2 3 4] <nil>
}

func ExampleParallelFlux_Ordered() {
	fmt.Println(flux.Range(1, 4).Parallel(2).RunOn(schedulers.Parallel()).Ordered(cmp.Compare).ToSlice(context.Background()))
	// Output: [1 2 3 4] <nil>
}

func ExampleParallelFlux_Sorted() {
	fmt.Println(flux.Just(3, 1, 2).Parallel(2).Sorted(cmp.Compare).ToSlice(context.Background()))
	// Output: [1 2 3] <nil>
}

func ExampleParallelFlux_Subscribe() {
	fmt.Println(flux.From(flux.ParallelFrom(flux.Just(1, 3), flux.Just(2))).Sort(cmp.Compare).ToSlice(context.Background()))
	// Output: [1 2 3] <nil>
}

func ExampleParallelFlux_CollectSortedList() {
	fmt.Println(flux.Range(1, 4).Parallel(2).RunOn(schedulers.Parallel()).CollectSortedList(cmp.Compare).Block(context.Background()))
	// Output: [1 2 3 4] <nil>
}

func ExampleParallelFlux_Reduce() {
	fmt.Println(flux.Range(1, 4).Parallel(2).RunOn(schedulers.Parallel()).Reduce(func(a, b int) int { return a + b }).Block(context.Background()))
	// Output: 10 <nil>
}

func ExampleParallelFlux_Then() {
	fmt.Println(flux.Range(1, 4).Parallel(2).RunOn(schedulers.Parallel()).Then(mono.Just("done")).Block(context.Background()))
	// Output: done <nil>
}

func ExampleParallelFlux_DoOnNext() {
	var seen atomic.Int32
	printRails(flux.Range(1, 4).Parallel(2).RunOn(schedulers.Parallel()).DoOnNext(func(int) { seen.Add(1) }))
	fmt.Println(seen.Load())
	// Output:
	// [1 2 3 4] <nil>
	// 4
}

func ExampleParallelFlux_DoOnEach() {
	printRails(flux.ParallelFrom(flux.Just(1)).DoOnEach(func(flux.Signal[int]) { fmt.Println("signal") }))
	// Output:
	// signal
	// signal
	// [1] <nil>
}

func ExampleParallelFlux_DoOnComplete() {
	printRails(flux.ParallelFrom(flux.Just(1)).DoOnComplete(func() { fmt.Println("complete") }))
	// Output:
	// complete
	// [1] <nil>
}

func ExampleParallelFlux_DoOnTerminate() {
	printRails(flux.ParallelFrom(flux.Just(1)).DoOnTerminate(func() { fmt.Println("ending") }))
	// Output:
	// ending
	// [1] <nil>
}

func ExampleParallelFlux_DoAfterTerminate() {
	printRails(flux.ParallelFrom(flux.Just(1)).DoAfterTerminate(func() { fmt.Println("ended") }))
	// Output:
	// ended
	// [1] <nil>
}

func ExampleParallelFlux_DoOnSubscribe() {
	printRails(flux.ParallelFrom(flux.Just(1)).DoOnSubscribe(func(context.Context) { fmt.Println("subscribed") }))
	// Output:
	// subscribed
	// [1] <nil>
}

func ExampleParallelFlux_DoOnRequest() {
	rails := flux.ParallelFrom(flux.Just(1)).DoOnRequest(func(n int64) { fmt.Println("request", n) })
	fmt.Println(rails.Sequential(flux.Prefetch(8)).ToSlice(context.Background()))
	// Output:
	// request 8
	// [1] <nil>
}

func ExampleParallelFlux_DoOnCancel() {
	rails := flux.ParallelFrom(flux.Range(0, 1000)).DoOnCancel(func() { fmt.Println("cancelled") })
	fmt.Println(rails.Sequential().Take(1).ToSlice(context.Background()))
	// Output:
	// cancelled
	// [0] <nil>
}

func ExampleParallelFlux_DoOnError() {
	printRails(flux.ParallelFrom(flux.Error[int](errors.New("boom"))).DoOnError(func(err error) { fmt.Println("saw", err) }))
	// Output:
	// saw boom
	// [] boom
}

func ExampleParallelFlux_Checkpoint() {
	_, err := flux.ParallelFrom(flux.Error[int](errors.New("boom"))).Checkpoint("pricing").Sequential().ToSlice(context.Background())
	fmt.Println(strings.Contains(err.Error(), "pricing"))
	// Output: true
}

func ExampleIdleTimeout() {
	// One slot serves ten keys, because each group ends when it has been idle.
	fmt.Println(flux.Range(0, 1000).
		GroupBy(func(i int) int { return i / 100 }, flux.IdleTimeout(time.Millisecond)).
		ConcatMap(func(g flux.Group[int, int]) flux.Flux[int] { return g.Flux }).
		Count().Block(context.Background()))
	// Output: 1000 <nil>
}
