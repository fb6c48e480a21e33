package mono_test

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
)

func ExampleJust() {
	fmt.Println(mono.Just(1).Block(context.Background()))
	// Output: 1 <nil>
}

func ExampleJustOrEmpty() {
	fmt.Println(mono.JustOrEmpty(strings.CutPrefix("-v", "-")).Block(context.Background()))
	fmt.Println(mono.JustOrEmpty(strings.CutPrefix("v", "-")).DefaultIfEmpty("no flag").Block(context.Background()))
	// Output:
	// v <nil>
	// no flag <nil>
}

func ExampleFrom() {
	fmt.Println(mono.From(flux.Range(1, 3)).Block(context.Background()))
	// Output: 1 <nil>
}

func ExampleEmpty() {
	fmt.Println(mono.Empty[int]().Block(context.Background()))
	// Output: 0 millrace: no value
}

func ExampleNever() {
	fmt.Println(mono.Never[int]().Timeout(time.Millisecond).OnErrorReturn(-1).Block(context.Background()))
	// Output: -1 <nil>
}

func ExampleError() {
	fmt.Println(mono.Error[int](errors.New("boom")).Block(context.Background()))
	// Output: 0 boom
}

func ExampleFromFunc() {
	result := mono.FromFunc(func(context.Context) (int, error) { return strconv.Atoi("42") })
	fmt.Println(result.Block(context.Background()))
	// Output: 42 <nil>
}

func ExampleFromSupplier() {
	fmt.Println(mono.FromSupplier(func() string { return strings.Repeat("ab", 2) }).Block(context.Background()))
	// Output: abab <nil>
}

func ExampleFromRunnable() {
	flush := mono.FromRunnable(func(context.Context) error {
		_, err := fmt.Println("flushed")
		return err
	})
	fmt.Println(flush.ThenReturn("done").Block(context.Background()))
	// Output:
	// flushed
	// done <nil>
}

func ExampleCreate() {
	reply := mono.Create(func(ctx context.Context, done func(string, error)) {
		timer := time.AfterFunc(time.Millisecond, func() { done("pong", nil) })
		context.AfterFunc(ctx, func() { timer.Stop() })
	})
	fmt.Println(reply.Block(context.Background()))
	// Output: pong <nil>
}

func ExampleDefer() {
	runs := 0
	fresh := mono.Defer(func(context.Context) mono.Mono[int] {
		runs++
		return mono.Just(runs)
	})
	fmt.Println(fresh.Block(context.Background()))
	fmt.Println(fresh.Block(context.Background()))
	// Output:
	// 1 <nil>
	// 2 <nil>
}

func ExampleUsing() {
	length := mono.Using(
		func(context.Context) (string, error) { return "text", nil },
		func(text string) mono.Mono[int] { return mono.Just(len(text)) },
		func(context.Context, string) error {
			fmt.Println("released")
			return nil
		})
	fmt.Println(length.Block(context.Background()))
	// Output:
	// released
	// 4 <nil>
}

func ExampleUsingWhen() {
	type tx struct{}
	inserted := mono.UsingWhen(
		mono.Just(tx{}),
		func(tx) mono.Mono[int] { return mono.Just(42) },
		func(tx, error) mono.Mono[struct{}] { return mono.Error[struct{}](errors.New("commit failed")) })
	fmt.Println(inserted.Block(context.Background()))
	// Output: 0 commit failed
}

func ExampleFromFuture() {
	future := mono.Just(21).ToFuture(context.Background())
	fmt.Println(mono.FromFuture(future).Map(func(n int) int { return 2 * n }).Block(context.Background()))
	// Output: 42 <nil>
}

func ExampleGo() {
	user := mono.Go(func(context.Context) (string, error) { return "Ada", nil })
	orders := mono.Go(func(context.Context) (int, error) { return 3, nil })
	fmt.Println(mono.Zip2(user, orders, func(name string, n int) string { return fmt.Sprint(name, " has ", n) }).Block(context.Background()))
	// Output: Ada has 3 <nil>
}
