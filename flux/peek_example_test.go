package flux_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strconv"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/flux"
)

func ExampleFlux_DoOnNext() {
	fmt.Println(flux.Range(1, 2).DoOnNext(func(n int) { fmt.Println("saw", n) }).ToSlice(context.Background()))
	// Output:
	// saw 1
	// saw 2
	// [1 2] <nil>
}

func ExampleFlux_DoOnDiscard() {
	result := flux.Range(1, 2).Skip(1).DoOnDiscard(func(n int) { fmt.Println("discarded", n) })
	fmt.Println(result.ToSlice(context.Background()))
	// Output:
	// discarded 1
	// [2] <nil>
}

func ExampleFlux_DoFirst() {
	result := flux.Just(1).DoFirst(func() { fmt.Println("second") }).DoFirst(func() { fmt.Println("first") })
	fmt.Println(result.ToSlice(context.Background()))
	// Output:
	// first
	// second
	// [1] <nil>
}

func ExampleFlux_DoOnSubscribe() {
	result := flux.Just(1).DoOnSubscribe(func(context.Context) { fmt.Println("subscribed") }).Repeat(1)
	fmt.Println(result.ToSlice(context.Background()))
	// Output:
	// subscribed
	// subscribed
	// [1 1] <nil>
}

func ExampleFlux_DoOnRequest() {
	result := flux.Range(1, 9).DoOnRequest(func(n int64) { fmt.Println("request", n) }).Take(2)
	fmt.Println(result.ToSlice(context.Background()))
	// Output:
	// request 2
	// [1 2] <nil>
}

func ExampleFlux_DoOnCancel() {
	fmt.Println(flux.Range(1, 9).DoOnCancel(func() { fmt.Println("cancelled") }).Take(2).ToSlice(context.Background()))
	// Output:
	// cancelled
	// [1 2] <nil>
}

func ExampleFlux_DoOnComplete() {
	fmt.Println(flux.Range(1, 2).DoOnComplete(func() { fmt.Println("complete") }).ToSlice(context.Background()))
	// Output:
	// complete
	// [1 2] <nil>
}

func ExampleFlux_DoOnError() {
	result := flux.Error[int](errors.New("boom")).DoOnError(func(err error) { fmt.Println("saw", err) })
	fmt.Println(result.ToSlice(context.Background()))
	// Output:
	// saw boom
	// [] boom
}

func ExampleFlux_DoOnTerminate() {
	flux.Range(1, 2).DoOnTerminate(func() { fmt.Println("before") }).
		SubscribeFunc(context.Background(), nil, nil, func() { fmt.Println("complete") })
	// Output:
	// before
	// complete
}

func ExampleFlux_DoAfterTerminate() {
	flux.Range(1, 2).DoAfterTerminate(func() { fmt.Println("after") }).
		SubscribeFunc(context.Background(), nil, nil, func() { fmt.Println("complete") })
	// Output:
	// complete
	// after
}

func ExampleFlux_DoFinally() {
	report := func(outcome error) { fmt.Println("cancelled:", errors.Is(outcome, context.Canceled)) }
	fmt.Println(flux.Range(1, 9).DoFinally(report).Take(2).ToSlice(context.Background()))
	// Output:
	// cancelled: true
	// [1 2] <nil>
}

func ExampleFlux_DoOnEach() {
	result := flux.Just(1).DoOnEach(func(signal flux.Signal[int]) { fmt.Println(signal.Kind) })
	fmt.Println(result.ToSlice(context.Background()))
	// Output:
	// next
	// complete
	// [1] <nil>
}

func ExampleFlux_Tap() {
	counted := flux.Just("a", "b").Tap(func(context.Context) flux.Listener[string] {
		count := 0
		return flux.Listener[string]{
			OnNext:  func(string) { count++ },
			Finally: func(outcome error) { fmt.Println(count, "elements, then", outcome) },
		}
	})
	fmt.Println(counted.ToSlice(context.Background()))
	// Output:
	// 2 elements, then <nil>
	// [a b] <nil>
}

func ExampleFlux_Log() {
	withoutTime := func(_ []string, attr slog.Attr) slog.Attr {
		if attr.Key == slog.TimeKey {
			return slog.Attr{}
		}
		return attr
	}
	logger := slog.New(slog.NewTextHandler(os.Stdout, &slog.HandlerOptions{ReplaceAttr: withoutTime}))
	fmt.Println(flux.Just("a", "b").Log(logger, slog.LevelInfo).Take(1).ToSlice(context.Background()))
	// Output:
	// level=INFO msg=subscribe
	// level=INFO msg=request n=1
	// level=INFO msg=next value=a
	// level=INFO msg=cancel
	// [a] <nil>
}

func ExampleFlux_DoOnDiscardReason() {
	_, _ = flux.Just("1", "", "x").
		Filter(func(s string) bool { return s != "" }).
		TryMap(func(_ context.Context, s string) (int, error) { return strconv.Atoi(s) }).
		DoOnDiscardReason(func(s string, why millrace.DiscardReason) { fmt.Printf("%q %s\n", s, why) }).
		ToSlice(context.Background())
	// Output:
	// "" filtered
	// "x" failed
}
