package mono_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
)

func ExampleMono_ZipWith() {
	fmt.Println(mono.Just("a").ZipWith(mono.Just(3), strings.Repeat).Block(context.Background()))
	// Output: aaa <nil>
}

func ExampleMono_ZipWhen() {
	length := func(s string) mono.Mono[int] { return mono.Just(len(s)) }
	fmt.Println(mono.Just("ab").ZipWhen(length, strings.Repeat).Block(context.Background()))
	// Output: abab <nil>
}

func ExampleZip() {
	fmt.Println(mono.Zip(mono.Just(1).DelayElement(time.Millisecond), mono.Just(2)).Block(context.Background()))
	// Output: [1 2] <nil>
}

func ExampleZipDelayError() {
	fmt.Println(mono.ZipDelayError(mono.Error[int](errors.New("offline")), mono.Error[int](errors.New("busy"))).Block(context.Background()))
	// Output:
	// [] offline
	// busy
}

func ExampleDelayErrors() {
	name, count := mono.Error[string](errors.New("offline")), mono.Error[int](errors.New("busy"))
	_, err := mono.Zip2(name, count, strings.Repeat, mono.DelayErrors()).Block(context.Background())
	fmt.Println(err)
	// Output:
	// offline
	// busy
}

func ExampleZip2() {
	fmt.Println(mono.Zip2(mono.Just("a"), mono.Just(3), strings.Repeat).Block(context.Background()))
	// Output: aaa <nil>
}

func ExampleZip3() {
	fmt.Println(mono.Zip3(mono.Just("mill"), mono.Just("m"), mono.Just("h"), strings.ReplaceAll).Block(context.Background()))
	// Output: hill <nil>
}

func ExampleZip4() {
	fmt.Println(mono.Zip4(mono.Just("aaa"), mono.Just("a"), mono.Just("b"), mono.Just(2), strings.Replace).Block(context.Background()))
	// Output: bba <nil>
}

func ExampleFirstWithSignal() {
	failed := mono.Error[int](errors.New("offline"))
	fmt.Println(mono.FirstWithSignal(mono.Never[int](), failed).Block(context.Background()))
	// Output: 0 offline
}

func ExampleFirstWithValue() {
	failed := mono.Error[int](errors.New("offline"))
	fmt.Println(mono.FirstWithValue(failed, mono.Just(2)).Block(context.Background()))
	// Output: 2 <nil>
}

func ExampleMono_Or() {
	fmt.Println(mono.Never[int]().Or(mono.Just(2)).Block(context.Background()))
	// Output: 2 <nil>
}

func ExampleWhen() {
	fmt.Println(mono.When(mono.Delay(time.Millisecond), mono.Empty[int64]()).Block(context.Background()))
	// Output: {} <nil>
}

func ExampleWhenDelayError() {
	failed := mono.Error[int](errors.New("offline"))
	saved := mono.Just(1).DoOnNext(func(int) { fmt.Println("saved") })
	fmt.Println(mono.WhenDelayError(failed, saved).Block(context.Background()))
	// Output:
	// saved
	// {} offline
}

func ExampleMono_And() {
	fmt.Println(mono.Just("a").And(mono.Delay(time.Millisecond)).Block(context.Background()))
	// Output: {} <nil>
}

func ExampleSequenceEqual() {
	fmt.Println(mono.SequenceEqual(flux.Range(1, 3), flux.Just(1, 2, 3)).Block(context.Background()))
	// Output: true <nil>
}

func ExampleSequenceEqualFunc() {
	fmt.Println(mono.SequenceEqualFunc(flux.Just("a", "b"), flux.Just("A"), strings.EqualFold).Block(context.Background()))
	// Output: false <nil>
}
