package flux_test

import (
	"context"
	"fmt"
	"time"

	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
)

func ExampleFlux_DelayElements() {
	fmt.Println(flux.Just("a", "b").DelayElements(time.Millisecond).ToSlice(context.Background()))
	// Output: [a b] <nil>
}

func ExampleFlux_DelaySequence() {
	fmt.Println(flux.Just("a", "b").DelaySequence(time.Millisecond).ToSlice(context.Background()))
	// Output: [a b] <nil>
}

func ExampleFlux_DelaySubscription() {
	late := flux.Just("late").DelaySubscription(time.Hour)
	fmt.Println(late.MergeWith(flux.Just("early")).Take(1).ToSlice(context.Background()))
	// Output: [early] <nil>
}

func ExampleFlux_DelaySubscriptionUntil() {
	ready := mono.Just("ready").DoOnNext(func(s string) { fmt.Println(s) })
	fmt.Println(flux.Just(1, 2).DelaySubscriptionUntil(ready).ToSlice(context.Background()))
	// Output:
	// ready
	// [1 2] <nil>
}

func ExampleFlux_TakeUntilOther() {
	stop := mono.Just("stop")
	fmt.Println(flux.Interval(time.Hour).TakeUntilOther(stop).ToSlice(context.Background()))
	// Output: [] <nil>
}

func ExampleFlux_TakeFor() {
	fmt.Println(flux.Never[int]().TakeFor(time.Millisecond).ToSlice(context.Background()))
	// Output: [] <nil>
}

func ExampleFlux_SkipUntilOther() {
	start := mono.Never[string]()
	fmt.Println(flux.Just(1, 2).SkipUntilOther(start).ToSlice(context.Background()))
	// Output: [] <nil>
}

func ExampleFlux_SkipFor() {
	fmt.Println(flux.Just(1, 2).SkipFor(time.Hour).ToSlice(context.Background()))
	// Output: [] <nil>
}

func ExampleFlux_TimeoutWhen() {
	stalling := flux.Concat(flux.Just(time.Millisecond), flux.Never[time.Duration]())
	fmt.Println(stalling.TimeoutWhen(mono.Delay(time.Hour), mono.Delay).ToSlice(context.Background()))
	// Output: [1ms] millrace: timeout: TimeoutWhen: the deadline signalled before the source
}

func ExampleFlux_Timed() {
	slow := func(t flux.Timing[string]) bool { return t.Elapsed >= time.Millisecond }
	fmt.Println(flux.Just("a", "b").DelayElements(time.Millisecond).Timed().Map(slow).ToSlice(context.Background()))
	// Output: [true true] <nil>
}

func ExampleFlux_Timestamp() {
	start := time.Now()
	fresh := func(_ string, at time.Time) bool { return !at.Before(start) }
	fmt.Println(flux.Just("a").Timestamp(fresh).ToSlice(context.Background()))
	// Output: [true] <nil>
}

func ExampleFlux_Elapsed() {
	slow := func(_ string, gap time.Duration) bool { return gap > time.Hour }
	fmt.Println(flux.Just("a", "b").Elapsed(slow).ToSlice(context.Background()))
	// Output: [false false] <nil>
}

func ExampleFlux_Sample() {
	fmt.Println(flux.Range(1, 100).Sample(time.Hour).ToSlice(context.Background()))
	// Output: [100] <nil>
}

func ExampleFlux_SampleBy() {
	fmt.Println(flux.Range(1, 100).SampleBy(flux.Interval(time.Hour)).ToSlice(context.Background()))
	// Output: [100] <nil>
}

func ExampleFlux_SampleFirst() {
	fmt.Println(flux.Range(1, 100).SampleFirst(time.Hour).ToSlice(context.Background()))
	// Output: [1] <nil>
}

func ExampleFlux_SampleTimeout() {
	pause := func(string) mono.Mono[int64] { return mono.Delay(time.Hour) }
	fmt.Println(flux.Just("g", "go", "gopher").SampleTimeout(pause).ToSlice(context.Background()))
	// Output: [gopher] <nil>
}

func ExampleFlux_Debounce() {
	fmt.Println(flux.Just("g", "go", "gopher").Debounce(time.Hour).ToSlice(context.Background()))
	// Output: [gopher] <nil>
}

func ExampleFlux_Throttle() {
	fmt.Println(flux.Range(1, 100).Throttle(time.Hour).ToSlice(context.Background()))
	// Output: [1 100] <nil>
}
