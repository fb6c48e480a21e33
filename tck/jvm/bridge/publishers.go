package main

import (
	"context"
	"errors"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/schedulers"
)

var errPlanned = errors.New("planned failure")

// publishers make a stream of n elements, or one that fails if n is negative.
var publishers = map[string]func(n int) millrace.Publisher[int]{
	"Range":       func(n int) millrace.Publisher[int] { return source(n) },
	"PublishOn":   func(n int) millrace.Publisher[int] { return source(n).PublishOn(schedulers.Parallel()) },
	"SubscribeOn": func(n int) millrace.Publisher[int] { return source(n).SubscribeOn(schedulers.BoundedElastic()) },
	"FlatMap":     func(n int) millrace.Publisher[int] { return source(n).FlatMap(mono.Just[int], 4) },
	"MapAsync": func(n int) millrace.Publisher[int] {
		return source(n).MapAsync(func(_ context.Context, i int) (int, error) { return i, nil }, 4)
	},
	"Mono":          single,
	"IgnoresCancel": func(n int) millrace.Publisher[int] { return deaf{source(n)} },
}

func source(n int) flux.Flux[int] {
	if n < 0 {
		return flux.Error[int](errPlanned)
	}
	return flux.Range(0, n)
}

func single(n int) millrace.Publisher[int] {
	switch {
	case n < 0:
		return mono.Error[int](errPlanned)
	case n == 0:
		return mono.Empty[int]()
	default:
		return mono.FromFunc(func(context.Context) (int, error) { return 0, nil }).SubscribeOn(schedulers.BoundedElastic())
	}
}

// deaf is the control: a publisher that the TCK must fail, because it ignores Cancel.
type deaf struct{ source millrace.Publisher[int] }

func (d deaf) Subscribe(ctx context.Context, subscriber millrace.Subscriber[int]) {
	if subscriber != nil {
		subscriber = deafSubscriber{subscriber}
	}
	d.source.Subscribe(ctx, subscriber)
}

type deafSubscriber struct{ millrace.Subscriber[int] }

func (d deafSubscriber) OnSubscribe(subscription millrace.Subscription) {
	d.Subscriber.OnSubscribe(deafSubscription{subscription})
}

type deafSubscription struct{ millrace.Subscription }

func (deafSubscription) Cancel() {}
