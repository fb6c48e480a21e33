package flux_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
)

func ExampleJust() {
	fmt.Println(flux.Just("a", "b").ToSlice(context.Background()))
	// Output: [a b] <nil>
}

func ExampleFrom() {
	fmt.Println(flux.From(mono.Just(1)).ToSlice(context.Background()))
	// Output: [1] <nil>
}

func ExampleEmpty() {
	fmt.Println(flux.Empty[int]().ToSlice(context.Background()))
	// Output: [] <nil>
}

func ExampleNever() {
	_, err := flux.Never[int]().Timeout(time.Millisecond).ToSlice(context.Background())
	fmt.Println(errors.Is(err, millrace.ErrTimeout))
	// Output: true
}

func ExampleError() {
	fmt.Println(flux.Error[int](errors.New("boom")).ToSlice(context.Background()))
	// Output: [] boom
}

func ExampleRange() {
	fmt.Println(flux.Range(5, 3).ToSlice(context.Background()))
	// Output: [5 6 7] <nil>
}

func ExampleFromSlice() {
	fmt.Println(flux.FromSlice([]string{"a", "b"}).ToSlice(context.Background()))
	// Output: [a b] <nil>
}

func ExampleFromSeq() {
	fmt.Println(flux.FromSeq(strings.SplitSeq("a,b,c", ",")).ToSlice(context.Background()))
	// Output: [a b c] <nil>
}

func ExampleFromChan() {
	ch := make(chan int, 2)
	ch <- 1
	ch <- 2
	close(ch)
	fmt.Println(flux.FromChan(ch).ToSlice(context.Background()))
	// Output: [1 2] <nil>
}

func ExampleCreate() {
	powers := flux.Create(func(_ context.Context, emit func(int) bool) error {
		n := 1
		for emit(n) {
			n *= 2
		}
		return nil
	})
	fmt.Println(powers.Take(4).ToSlice(context.Background()))
	// Output: [1 2 4 8] <nil>
}

func ExampleGenerate() {
	fibonacci := flux.Generate([2]int{0, 1}, func(_ context.Context, pair *[2]int) (int, bool, error) {
		*pair = [2]int{pair[1], pair[0] + pair[1]}
		return pair[0], pair[0] < 10, nil
	})
	fmt.Println(fibonacci.ToSlice(context.Background()))
	// Output: [1 1 2 3 5 8] <nil>
}

func ExampleDefer() {
	runs := 0
	fresh := flux.Defer(func(context.Context) flux.Flux[int] {
		runs++
		return flux.Range(0, runs)
	})
	fmt.Println(fresh.ToSlice(context.Background()))
	fmt.Println(fresh.ToSlice(context.Background()))
	// Output:
	// [0] <nil>
	// [0 1] <nil>
}

func ExampleUsing() {
	lines := flux.Using(
		func(context.Context) (string, error) { return "a b c", nil },
		func(text string) flux.Flux[string] { return flux.FromSeq(strings.FieldsSeq(text)) },
		func(context.Context, string) error {
			fmt.Println("released")
			return nil
		})
	fmt.Println(lines.Take(2).ToSlice(context.Background()))
	// Output:
	// released
	// [a b] <nil>
}

func ExampleUsingWhen() {
	type tx struct{ id int }
	rows := flux.UsingWhen(
		mono.Just(tx{7}),
		func(tx) flux.Flux[string] { return flux.Error[string](errors.New("deadlock")) },
		func(t tx, outcome error) mono.Mono[string] {
			action := "commit"
			if outcome != nil {
				action = "roll back"
			}
			return mono.Just(action).DoOnNext(func(action string) { fmt.Println(action, t.id) })
		})
	fmt.Println(rows.ToSlice(context.Background()))
	// Output:
	// roll back 7
	// [] deadlock
}
