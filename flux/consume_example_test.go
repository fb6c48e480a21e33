package flux_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/flux"
)

func ExampleFlux() {
	squares := flux.Range(1, 10).
		Filter(func(n int) bool { return n%2 == 1 }).
		Map(func(n int) int { return n * n }).
		Take(3)
	fmt.Println(squares.ToSlice(context.Background()))
	// Output: [1 9 25] <nil>
}

func ExampleFlux_ForEach() {
	err := flux.Just("a", "b").ForEach(context.Background(), func(s string) error {
		_, err := fmt.Println(s)
		return err
	})
	fmt.Println(err)
	// Output:
	// a
	// b
	// <nil>
}

func ExampleFlux_ToSlice() {
	fmt.Println(flux.Range(1, 2).ConcatWith(flux.Error[int](errors.New("boom"))).ToSlice(context.Background()))
	// Output: [1 2] boom
}

func ExampleFlux_Seq() {
	for n, err := range flux.Range(1, 2).Seq(context.Background()) {
		fmt.Println(n, err)
	}
	// Output:
	// 1 <nil>
	// 2 <nil>
}

func ExampleFlux_SubscribeFunc() {
	handle := flux.Range(1, 2).SubscribeFunc(context.Background(), func(n int) { fmt.Println(n) }, nil, nil)
	fmt.Println(handle.Wait())
	// Output:
	// 1
	// 2
	// <nil>
}

func ExampleFlux_Subscribe() {
	flux.Just("a", "b").Subscribe(context.Background(), &oneAtATime{})
	// Output:
	// a
	// b
	// 2 in all
}

func ExampleFlux_SubscribeWith() {
	fmt.Println(flux.Just("a").SubscribeWith(context.Background(), &oneAtATime{}).count)
	// Output:
	// a
	// 1 in all
	// 1
}

func ExampleFlux_BlockFirst() {
	fmt.Println(flux.Range(1, 3).BlockFirst(context.Background()))
	// Output: 1 <nil>
}

func ExampleFlux_BlockLast() {
	fmt.Println(flux.Range(1, 3).BlockLast(context.Background()))
	// Output: 3 <nil>
}

// oneAtATime is a Subscriber that asks for each element when it has printed the last.
type oneAtATime struct {
	subscription millrace.Subscription
	count        int
}

func (s *oneAtATime) OnSubscribe(subscription millrace.Subscription) {
	s.subscription = subscription
	subscription.Request(1)
}

func (s *oneAtATime) OnNext(element string) {
	fmt.Println(element)
	s.count++
	s.subscription.Request(1)
}

func (s *oneAtATime) OnError(err error) { fmt.Println(err) }
func (s *oneAtATime) OnComplete()       { fmt.Println(s.count, "in all") }
