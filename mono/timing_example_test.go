package mono_test

import (
	"context"
	"fmt"
	"time"

	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
)

func ExampleDelay() {
	fmt.Println(mono.Delay(time.Millisecond).Block(context.Background()))
	// Output: 0 <nil>
}

func ExampleMono_DelayElement() {
	fmt.Println(mono.Just("late").DelayElement(time.Millisecond).Block(context.Background()))
	// Output: late <nil>
}

func ExampleMono_DelaySubscription() {
	fmt.Println(mono.Just("backup").DelaySubscription(time.Hour).Or(mono.Just("primary")).Block(context.Background()))
	// Output: primary <nil>
}

func ExampleMono_DelaySubscriptionUntil() {
	ready := mono.Just("ready").DoOnNext(func(s string) { fmt.Println(s) })
	fmt.Println(mono.Just(1).DelaySubscriptionUntil(ready).Block(context.Background()))
	// Output:
	// ready
	// 1 <nil>
}

func ExampleMono_TakeUntilOther() {
	fmt.Println(mono.Never[int]().TakeUntilOther(mono.Just("stop")).Block(context.Background()))
	// Output: 0 millrace: no value
}

func ExampleMono_Take() {
	fmt.Println(mono.Never[int]().Take(time.Millisecond).Block(context.Background()))
	// Output: 0 millrace: no value
}

func ExampleMono_TimeoutWhen() {
	fmt.Println(mono.Never[int]().TimeoutWhen(mono.Delay(time.Millisecond)).Block(context.Background()))
	// Output: 0 millrace: timeout: TimeoutWhen: the deadline signalled before the source
}

func ExampleMono_Timed() {
	slow := func(t flux.Timing[int64]) bool { return t.Elapsed >= time.Millisecond }
	fmt.Println(mono.Delay(time.Millisecond).Timed().Map(slow).Block(context.Background()))
	// Output: true <nil>
}

func ExampleMono_Timestamp() {
	start := time.Now()
	fresh := func(_ string, at time.Time) bool { return !at.Before(start) }
	fmt.Println(mono.Just("a").Timestamp(fresh).Block(context.Background()))
	// Output: true <nil>
}

func ExampleMono_Elapsed() {
	slow := func(_ int64, took time.Duration) bool { return took >= time.Millisecond }
	fmt.Println(mono.Delay(time.Millisecond).Elapsed(slow).Block(context.Background()))
	// Output: true <nil>
}
