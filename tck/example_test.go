//nolint:testableexamples // they print nothing and need a *testing.T, so TestExamples runs them
package tck_test

import (
	"context"
	"errors"
	"testing"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/schedulers"
	"github.com/millrace-go/millrace/tck"
)

// t stands for the argument of the test that an example would be part of.
var t *testing.T

func TestExamples(test *testing.T) {
	for name, example := range map[string]func(){
		"flux":       ExampleVerifyPublisher,
		"mono":       ExampleVerifyPublisher_mono,
		"subscriber": ExampleVerifySubscriber,
	} {
		test.Run(name, func(test *testing.T) {
			t = test
			example()
		})
	}
}

func ExampleVerifyPublisher() {
	tck.VerifyPublisher(t, func(n int64) millrace.Publisher[int] {
		return flux.Range(0, int(n)).PublishOn(schedulers.Parallel())
	}, tck.Strict(), tck.Failing(func() flux.Flux[int] {
		return flux.Error[int](errors.New("down")).PublishOn(schedulers.Parallel())
	}))
}

func ExampleVerifyPublisher_mono() {
	tck.VerifyPublisher(t, func(int64) millrace.Publisher[string] {
		return mono.FromFunc(func(context.Context) (string, error) { return "value", nil })
	}, tck.Strict(), tck.MinElements(1), tck.MaxElements(1))
}

// summer adds up its elements, one at a time.
type summer struct {
	subscription millrace.Subscription
	sum          int
}

func (s *summer) OnSubscribe(subscription millrace.Subscription) {
	if s.subscription != nil {
		subscription.Cancel()
		return
	}
	s.subscription = subscription
	subscription.Request(1)
}

func (s *summer) OnNext(n int) {
	s.sum += n
	s.subscription.Request(1)
}

func (*summer) OnError(err error) {
	if err == nil {
		panic("nil error")
	}
}

func (*summer) OnComplete() {}

func ExampleVerifySubscriber() {
	tck.VerifySubscriber(t, func() millrace.Subscriber[int] { return &summer{} }, func(i int) int { return i })
}
