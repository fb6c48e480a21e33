package sinks_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/sinks"
)

var background = context.Background()

func show(name string) func(int) { return func(n int) { fmt.Println(name, n) } }

func ExampleNewMulticast() {
	sink := sinks.NewMulticast[int]()
	sink.Flux().SubscribeFunc(background, show("first"), nil, nil)
	_ = sink.TryEmit(1)
	sink.Flux().SubscribeFunc(background, show("second"), nil, nil)
	_ = sink.TryEmit(2)
	// Unordered output:
	// first 1
	// first 2
	// second 2
}

func ExampleNewUnicast() {
	sink := sinks.NewUnicast[int]()
	sink.Flux().SubscribeFunc(background, nil, nil, nil)
	fmt.Println(sink.Flux().ToSlice(background))
	// Output: [] millrace: the unicast sink has a subscriber already
}

func ExampleNewReplay() {
	sink := sinks.NewReplay[int](2)
	for n := range 5 {
		_ = sink.TryEmit(n)
	}
	fmt.Println(sink.Flux().Take(2).ToSlice(background))
	// Output: [3 4] <nil>
}

func ExampleBuffer() {
	sink := sinks.NewUnicast[int](sinks.Buffer(1))
	fmt.Println(sink.TryEmit(1))
	fmt.Println(sink.TryEmit(2))
	// Output:
	// <nil>
	// millrace: overflow: the sink's buffer is full
}

func ExampleTTL() {
	sink := sinks.NewReplay[string](sinks.Everything, sinks.TTL(time.Hour))
	_ = sink.TryEmit("fresh")
	fmt.Println(sink.Flux().Take(1).ToSlice(background))
	// Output: [fresh] <nil>
}

func ExampleRequireSubscriber() {
	fmt.Println(sinks.NewMulticast[int](sinks.RequireSubscriber()).Emit(background, 1))
	// Output: millrace: the sink has no subscriber
}

func ExampleMany_Emit() {
	sink := sinks.NewUnicast[int](sinks.Buffer(1))
	go func() {
		for n := range 3 {
			if sink.Emit(background, n) != nil {
				return
			}
		}
		_ = sink.Complete()
	}()
	fmt.Println(sink.Flux().ToSlice(background))
	// Output: [0 1 2] <nil>
}

func ExampleMany_TryEmit() {
	sink := sinks.NewMulticast[int](sinks.Buffer(2))
	for n := range 3 {
		fmt.Println(errors.Is(sink.TryEmit(n), millrace.ErrOverflow))
	}
	// Output:
	// false
	// false
	// true
}

func ExampleMany_Complete() {
	sink := sinks.NewMulticast[int]()
	fmt.Println(sink.Complete(), sink.TryEmit(1))
	// Output: <nil> millrace: the sink has ended
}

func ExampleMany_Error() {
	sink := sinks.NewMulticast[int]()
	_ = sink.TryEmit(1)
	_ = sink.Error(io.ErrUnexpectedEOF)
	fmt.Println(sink.Flux().ToSlice(background))
	// Output: [1] unexpected EOF
}

func ExampleMany_Subscribers() {
	sink := sinks.NewMulticast[int]()
	handle := sink.Flux().SubscribeFunc(background, nil, nil, nil)
	fmt.Println(sink.Subscribers())
	handle.Cancel()
	fmt.Println(sink.Subscribers())
	// Output:
	// 1
	// 0
}

func ExampleMany_Flux() {
	sink := sinks.NewMulticast[int]()
	_ = sink.TryEmit(2)
	fmt.Println(sink.Flux().Map(func(n int) int { return n * n }).Take(1).ToSlice(background))
	// Output: [4] <nil>
}

func ExampleWait() {
	sink := sinks.NewMulticast[int]()
	sink.Flux(sinks.Wait()).SubscribeFunc(background, show("got"), nil, nil)
	fmt.Println(sink.Emit(background, 1))
	// Output:
	// got 1
	// <nil>
}

// idle is a subscriber that asks for nothing.
type idle struct{ millrace.Subscriber[int] }

func (idle) OnSubscribe(millrace.Subscription) {}

func ExampleDrop() {
	sink := sinks.NewMulticast[int]()
	sink.Flux(sinks.Drop(2, func(dropped int64) { fmt.Println("dropped", dropped) })).Subscribe(background, idle{})
	for n := range 4 {
		_ = sink.TryEmit(n)
	}
	// Output:
	// dropped 1
	// dropped 2
}

func ExampleDisconnect() {
	sink := sinks.NewMulticast[int]()
	sink.Flux(sinks.Disconnect(2)).Subscribe(background, idle{})
	for n := range 3 {
		_ = sink.TryEmit(n)
		fmt.Println(sink.Subscribers())
	}
	// Output:
	// 1
	// 1
	// 0
}

func ExampleNewOne() {
	reply := sinks.NewOne[string]()
	go func() { _ = reply.TryEmit("pong") }()
	fmt.Println(reply.Mono().Block(background))
	// Output: pong <nil>
}

func ExampleOne_TryEmit() {
	winner := sinks.NewOne[string]()
	fmt.Println(winner.TryEmit("a"), winner.TryEmit("b"))
	// Output: <nil> millrace: the sink has ended
}

func ExampleOne_Complete() {
	result := sinks.NewOne[int]()
	_ = result.Complete()
	fmt.Println(result.Mono().Block(background))
	// Output: 0 millrace: no value
}

func ExampleOne_Error() {
	result := sinks.NewOne[int]()
	_ = result.Error(io.EOF)
	fmt.Println(result.Mono().Block(background))
	// Output: 0 EOF
}

func ExampleOne_Mono() {
	result := sinks.NewOne[int]()
	_ = result.TryEmit(7)
	fmt.Println(result.Mono().Block(background))
	fmt.Println(result.Mono().Block(background))
	// Output:
	// 7 <nil>
	// 7 <nil>
}
