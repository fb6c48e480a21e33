package registry

import (
	"context"
	"errors"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
)

// A drain makes a stream and runs it to its end, without boxing its elements.
type drain func(context.Context) (sent int, err error)

// blocking stands for the batch of ForEach, or of Block for a Mono.
const blocking = 0

// drainOf uses a hand-written Subscriber that asks for batch elements at a time, unless that is blocking.
func drainOf[T any](create func() millrace.Publisher[T], batch int64) drain {
	c := &counter[T]{batch: batch, ended: make(chan error, 1)}
	count := func(T) error { c.sent++; return nil }
	return func(ctx context.Context) (int, error) {
		c.sent = 0
		var err error
		stream := create()
		if batch != blocking {
			stream.Subscribe(ctx, c)
			err = <-c.ended
		} else if m, ok := stream.(mono.Mono[T]); !ok {
			err = flux.From(stream).ForEach(ctx, count)
		} else if _, err = m.Block(ctx); errors.Is(err, millrace.ErrEmpty) {
			return 0, nil
		} else {
			return 1, err
		}
		return c.sent, err
	}
}

type counter[T any] struct {
	subscription millrace.Subscription
	batch, owed  int64
	sent         int
	ended        chan error
}

func (c *counter[T]) OnSubscribe(s millrace.Subscription) {
	c.subscription, c.owed = s, c.batch
	s.Request(c.batch)
}

func (c *counter[T]) OnNext(T) {
	c.sent++
	if c.owed--; c.owed == 0 {
		c.owed = c.batch
		c.subscription.Request(c.batch)
	}
}

func (c *counter[T]) OnError(err error) { c.ended <- err }
func (c *counter[T]) OnComplete()       { c.ended <- nil }
