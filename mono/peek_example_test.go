package mono_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/mono"
)

func ExampleMono_DoOnNext() {
	fmt.Println(mono.Just(1).DoOnNext(func(n int) { fmt.Println("saw", n) }).Block(context.Background()))
	// Output:
	// saw 1
	// 1 <nil>
}

func ExampleMono_DoOnDiscard() {
	result := mono.Just(1).ThenReturn("done").DoOnDiscard(func(n int) { fmt.Println("discarded", n) })
	fmt.Println(result.Block(context.Background()))
	// Output:
	// discarded 1
	// done <nil>
}

func ExampleMono_DoFirst() {
	fmt.Println(mono.Just(1).DoFirst(func() { fmt.Println("starting") }).Block(context.Background()))
	// Output:
	// starting
	// 1 <nil>
}

func ExampleMono_DoOnSubscribe() {
	result := mono.Error[int](errors.New("boom")).DoOnSubscribe(func(context.Context) { fmt.Println("attempt") }).Retry(1)
	fmt.Println(result.Block(context.Background()))
	// Output:
	// attempt
	// attempt
	// 0 boom
}

func ExampleMono_DoOnRequest() {
	result := mono.Just(1).DoOnRequest(func(n int64) { fmt.Println("unbounded:", n == millrace.Unbounded) })
	fmt.Println(result.Block(context.Background()))
	// Output:
	// unbounded: true
	// 1 <nil>
}

func ExampleMono_DoOnCancel() {
	mono.Never[int]().DoOnCancel(func() { fmt.Println("cancelled") }).SubscribeFunc(context.Background(), nil, nil, nil).Cancel()
	// Output: cancelled
}

func ExampleMono_DoOnSuccess() {
	result := mono.Empty[int]().DoOnSuccess(func(_ int, found bool) { fmt.Println("found:", found) })
	fmt.Println(result.Block(context.Background()))
	// Output:
	// found: false
	// 0 millrace: no value
}

func ExampleMono_DoOnError() {
	result := mono.Error[int](errors.New("boom")).DoOnError(func(err error) { fmt.Println("saw", err) })
	fmt.Println(result.Block(context.Background()))
	// Output:
	// saw boom
	// 0 boom
}

func ExampleMono_DoOnTerminate() {
	mono.Just(1).DoOnTerminate(func() { fmt.Println("before") }).
		SubscribeFunc(context.Background(), nil, nil, func() { fmt.Println("complete") })
	// Output:
	// before
	// complete
}

func ExampleMono_DoAfterTerminate() {
	mono.Just(1).DoAfterTerminate(func() { fmt.Println("after") }).
		SubscribeFunc(context.Background(), nil, nil, func() { fmt.Println("complete") })
	// Output:
	// complete
	// after
}

func ExampleMono_DoFinally() {
	result := mono.Error[int](errors.New("boom")).DoFinally(func(outcome error) { fmt.Println("ended with", outcome) })
	fmt.Println(result.Block(context.Background()))
	// Output:
	// ended with boom
	// 0 boom
}

func ExampleMono_DoOnEach() {
	result := mono.Just(1).DoOnEach(func(signal mono.Signal[int]) { fmt.Println(signal.Kind) })
	fmt.Println(result.Block(context.Background()))
	// Output:
	// next
	// complete
	// 1 <nil>
}

func ExampleMono_Tap() {
	traced := mono.Just(1).Tap(func(context.Context) mono.Listener[int] {
		fmt.Println("span starts")
		return mono.Listener[int]{Finally: func(outcome error) { fmt.Println("span ends:", outcome) }}
	})
	fmt.Println(traced.Block(context.Background()))
	// Output:
	// span starts
	// span ends: <nil>
	// 1 <nil>
}

func ExampleMono_Log() {
	withoutTime := func(_ []string, attr slog.Attr) slog.Attr {
		if attr.Key == slog.TimeKey {
			return slog.Attr{}
		}
		return attr
	}
	logger := slog.New(slog.NewTextHandler(os.Stdout, &slog.HandlerOptions{ReplaceAttr: withoutTime}))
	fmt.Println(mono.Just("a").Log(logger, slog.LevelInfo).Block(context.Background()))
	// Output:
	// level=INFO msg=subscribe
	// level=INFO msg=request n=unbounded
	// level=INFO msg=next value=a
	// level=INFO msg=complete
	// a <nil>
}

func ExampleMono_DoOnDiscardReason() {
	_, _ = mono.Just(1).
		TryMap(func(context.Context, int) (int, error) { return 0, millrace.ErrSkip }).
		DoOnDiscardReason(func(v int, why millrace.DiscardReason) { fmt.Println(v, why) }).
		Block(context.Background())
	// Output: 1 skipped
}
