package work

import (
	"context"
	"errors"

	"github.com/millrace-go/millrace/flux"
)

// Multicast sends 0 to n-1 to each subscriber, and adds up what they all received.
func Multicast(ctx context.Context, n, subscribers int) (sum int, err error) {
	shared := flux.Range(0, n).Publish().AutoConnect(subscribers)
	sums, ended := make(chan int, subscribers), make(chan error, subscribers)
	for range subscribers {
		own := 0
		end := func(err error) { sums <- own; ended <- err }
		shared.SubscribeFunc(ctx, func(v int) { own += v }, end, func() { end(nil) })
	}
	for range subscribers {
		sum, err = sum+<-sums, errors.Join(err, <-ended)
	}
	return sum, err
}
