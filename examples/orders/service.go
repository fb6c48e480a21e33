package main

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/resilience"
	"github.com/millrace-go/millrace/schedulers"
)

const paymentGateway = "payment"

var (
	channels     = []string{"email", "sms", "push"}
	paymentRetry = resilience.NewBackoff(2, 50*time.Millisecond, resilience.RetryIf(isOutage))
)

// isOutage reports whether err is the gateway's fault, and may pass.
func isOutage(err error) bool {
	return errors.Is(err, errGateway) || errors.Is(err, millrace.ErrTimeout)
}

type receipt struct {
	order
	Notices []notice `json:"notices,omitempty"`
}

type notice struct {
	Channel string `json:"channel"`
	Sent    bool   `json:"sent"`
}

// A service is the pipelines. None of them runs until a handler subscribes.
type service struct {
	store     *store
	calls     *schedulers.Pool
	payments  *gateway
	breaker   *resilience.Breaker
	notifiers []*gateway
}

func newService(store *store, gatewaysURL string) *service {
	// A slot for every permit, so that no gateway can take another's.
	calls := schedulers.NewBoundedElastic("gateways", (1+len(channels))*permitsPerGateway, 1)
	s := &service{
		store: store, calls: calls,
		payments: newGateway(paymentGateway, gatewaysURL, calls),
		breaker:  resilience.NewBreaker("payment circuit", 5, 5*time.Second, resilience.FailureIf(isOutage)),
	}
	for _, channel := range channels {
		s.notifiers = append(s.notifiers, newGateway(channel, gatewaysURL, calls))
	}
	return s
}

func (s *service) close() { s.calls.Close() }

func (s *service) guards() []resilience.Guard {
	guards := []resilience.Guard{s.breaker, s.payments.bulkhead}
	for _, g := range s.notifiers {
		guards = append(guards, g.bulkhead)
	}
	return guards
}

// pay charges for an order, unless that is done, and tells the customer.
func (s *service) pay(id int64) mono.Mono[receipt] {
	return s.store.find(id).FlatMap(func(o order) mono.Mono[receipt] {
		if o.Status == paid {
			return mono.Just(receipt{order: o})
		}
		return s.charge(o).FlatMap(s.settle)
	})
}

// charge falls back on pending when the gateway is down. A decline, or overload
// in this service, stays an error.
func (s *service) charge(o order) mono.Mono[order] {
	as := func(to status) order { return order{o.ID, o.Cents, to} }
	return s.payments.send(o).
		Guard(s.breaker).
		RetryBackoff(paymentRetry).
		Map(func(order) order { return as(paid) }).
		OnErrorResume(func(err error) mono.Mono[order] {
			if isOutage(err) || errors.Is(err, resilience.ErrOpen) {
				return mono.Just(as(pending))
			}
			return mono.Error[order](err)
		})
}

// settle stores the result of a charge. Of requests that race, only the one that
// made the order paid sends the notices.
func (s *service) settle(o order) mono.Mono[receipt] {
	return s.store.setStatus(o.ID, o.Status).FlatMap(func(changed bool) mono.Mono[receipt] {
		if !changed {
			o.Status = paid
		}
		if !changed || o.Status != paid {
			return mono.Just(receipt{order: o})
		}
		return s.notifyAll(o).Map(func(notices []notice) receipt { return receipt{o, notices} })
	})
}

// notifyAll tries every channel at once. One that fails does not fail the payment.
func (s *service) notifyAll(o order) mono.Mono[[]notice] {
	return flux.FromSlice(s.notifiers).
		FlatMapSequential(func(g *gateway) mono.Mono[notice] {
			return notifyBy(g, o).OnErrorReturn(notice{Channel: g.name})
		}, len(s.notifiers)).
		CollectList()
}

// notify sends one notice again.
func (s *service) notify(id int64, channel string) mono.Mono[notice] {
	i := slices.Index(channels, channel)
	if i < 0 {
		return mono.Error[notice](fmt.Errorf("channel %q: %w", channel, errNotFound))
	}
	return s.store.find(id).FlatMap(func(o order) mono.Mono[notice] { return notifyBy(s.notifiers[i], o) })
}

func notifyBy(g *gateway, o order) mono.Mono[notice] {
	return g.send(o).Map(func(order) notice { return notice{g.name, true} })
}
