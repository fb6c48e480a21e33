package streamtest

import (
	"context"
	"slices"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/signaltest"
)

// A Probe is a publisher that passes another on unchanged, and records what its
// subscribers ask for. Its figures add up over all subscriptions.
type Probe[T any] struct {
	source millrace.Publisher[T]
	usage  signaltest.Watched[usage]
}

type usage struct {
	subscriptions int
	requests      []int64
	cancelled     bool
}

// NewProbe returns a probe on source.
func NewProbe[T any](source millrace.Publisher[T]) *Probe[T] { return &Probe[T]{source: source} }

// Subscribe implements millrace.Publisher.
func (p *Probe[T]) Subscribe(ctx context.Context, subscriber millrace.Subscriber[T]) {
	signaltest.RequireSubscriber(subscriber)
	p.usage.Update(func(u *usage) { u.subscriptions++ })
	p.source.Subscribe(ctx, probedSubscriber[T]{subscriber, &p.usage})
}

// Subscriptions returns how often the probe was subscribed to.
func (p *Probe[T]) Subscriptions() int { return p.usage.Get().subscriptions }

// Requests returns the argument of each Request, in order.
func (p *Probe[T]) Requests() []int64 { return slices.Clone(p.usage.Get().requests) }

// Requested returns the sum of the requests, at most millrace.Unbounded.
func (p *Probe[T]) Requested() (total int64) {
	for _, n := range p.usage.Get().requests {
		total = signaltest.AddDemand(total, n)
	}
	return total
}

// Cancelled reports whether a subscriber has called Cancel.
func (p *Probe[T]) Cancelled() bool { return p.usage.Get().cancelled }

type probedSubscriber[T any] struct {
	millrace.Subscriber[T]
	usage *signaltest.Watched[usage]
}

func (s probedSubscriber[T]) OnSubscribe(subscription millrace.Subscription) {
	s.Subscriber.OnSubscribe(probedSubscription{subscription, s.usage})
}

type probedSubscription struct {
	upstream millrace.Subscription
	usage    *signaltest.Watched[usage]
}

func (s probedSubscription) Request(n int64) {
	s.usage.Update(func(u *usage) { u.requests = append(u.requests, n) })
	s.upstream.Request(n)
}

func (s probedSubscription) Cancel() {
	s.usage.Update(func(u *usage) { u.cancelled = true })
	s.upstream.Cancel()
}
