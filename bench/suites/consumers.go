package suites

import (
	"context"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/bench/work"
	"github.com/millrace-go/millrace/flux"
)

// A consumer runs a stream and adds up its elements.
type consumer func(flux.Flux[int]) (int, error)

func forEachCancellable(stream flux.Flux[int]) (int, error) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	return work.SumContext(ctx, stream)
}

// requesting consumes with a hand-written Subscriber that asks for batch elements at a time.
func requesting(batch int64) consumer {
	return func(stream flux.Flux[int]) (int, error) {
		subscriber := &adder{batch: batch, ended: make(chan error, 1)}
		stream.Subscribe(context.Background(), subscriber)
		err := <-subscriber.ended
		return subscriber.sum, err
	}
}

type adder struct {
	batch, received int64
	subscription    millrace.Subscription
	sum             int
	ended           chan error
}

func (a *adder) OnSubscribe(subscription millrace.Subscription) {
	a.subscription = subscription
	subscription.Request(a.batch)
}

func (a *adder) OnNext(v int) {
	a.sum += v
	if a.received++; a.received == a.batch {
		a.received = 0
		a.subscription.Request(a.batch)
	}
}

func (a *adder) OnError(err error) { a.ended <- err }
func (a *adder) OnComplete()       { a.ended <- nil }
