package mono_test

import (
	"context"
	"fmt"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/mono"
)

func ExampleMono_Block() {
	fmt.Println(mono.Just("a").Block(context.Background()))
	// Output: a <nil>
}

func ExampleMono_BlockOptional() {
	fmt.Println(mono.Empty[int]().BlockOptional(context.Background()))
	// Output: 0 false <nil>
}

func ExampleMono_ToFuture() {
	a, b := mono.Just(1).ToFuture(context.Background()), mono.Just(2).ToFuture(context.Background())
	fmt.Println(a.Get())
	fmt.Println(b.Get())
	// Output:
	// 1 <nil>
	// 2 <nil>
}

func ExampleMono_SubscribeFunc() {
	handle := mono.Just(1).SubscribeFunc(context.Background(), func(n int) { fmt.Println(n) }, nil, nil)
	fmt.Println(handle.Wait())
	// Output:
	// 1
	// <nil>
}

func ExampleMono_Subscribe() {
	mono.Just("a").Subscribe(context.Background(), &valueKeeper{})
	// Output: complete
}

func ExampleMono_SubscribeWith() {
	fmt.Println(mono.Just("a").SubscribeWith(context.Background(), &valueKeeper{}).value)
	// Output:
	// complete
	// a
}

// valueKeeper is a Subscriber that keeps the value and prints the end.
type valueKeeper struct{ value string }

func (*valueKeeper) OnSubscribe(subscription millrace.Subscription) { subscription.Request(1) }
func (k *valueKeeper) OnNext(value string)                          { k.value = value }
func (*valueKeeper) OnError(err error)                              { fmt.Println(err) }
func (*valueKeeper) OnComplete()                                    { fmt.Println("complete") }
