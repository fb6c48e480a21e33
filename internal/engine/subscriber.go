package engine

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
)

// subscription is the root that a Subscriber gets.
type subscription struct {
	root
	verdict atomic.Pointer[error] // why it was cancelled
	then    interface{ idle() }   // what else waits for it
}

// receiver is a Subscriber without its element type.
type receiver interface {
	OnSubscribe(millrace.Subscription)
	OnError(error)
	OnComplete()
}

// subscribed is a subscription with its Subscriber, until it has ended.
type subscribed[T any] struct {
	subscription subscription
	subscriber   millrace.Subscriber[T]
}

// subscribe runs plan for subscriber. When every callback has returned, it tells then.
func subscribe[T any](ctx context.Context, plan *Plan[T], subscriber millrace.Subscriber[T], then interface{ idle() }) {
	s := &subscribed[T]{subscriber: subscriber}
	s.subscription.open(ctx, subscriber != nil, then)
	s.subscription.up = plan.Attach(&s.subscription.scope, Sink[T]{func(v T) bool {
		s.subscriber.OnNext(v)
		return true
	}, s})
	s.subscription.greet(subscriber)
}

func (s *subscribed[T]) End(outcome error) {
	subscriber := s.subscriber
	s.subscriber = nil // rule 3.13
	s.subscription.tell(subscriber, outcome)
}

func (s *subscription) open(ctx context.Context, hasSubscriber bool, then interface{ idle() }) {
	fault.Check("Subscribe").Given("ctx", ctx != nil).Given("subscriber", hasSubscriber).Must()
	s.then = then
	s.init(ctx, true, s)
	s.takeHandoff(ctx)
}

func (s *subscription) greet(subscriber receiver) {
	defer s.start(0)
	fault.Guard(func() { subscriber.OnSubscribe(s) }, s.fail)
}

func (s *subscription) Request(n int64) {
	if n > 0 {
		s.request(n)
		return
	}
	s.fail(fmt.Errorf("%w: Request(%d): rule 3.9 wants a positive number", millrace.ErrInvalidRequest, n))
}

func (s *subscription) Cancel() { s.stopWith(&ErrCancelled) }

func (s *subscription) fail(err error) { s.stopWith(&err) }

func (s *subscription) stopWith(verdict *error) {
	if s.verdict.CompareAndSwap(nil, verdict) {
		s.cancel()
	}
}

func (s *subscription) tell(subscriber receiver, outcome error) {
	told := s.conclude(outcome)
	defer s.work.release()
	defer s.scope.stop(told)
	if verdict := s.verdict.Load(); verdict != nil {
		s.scope.Report(outcome)
		if told = *verdict; !IsFailure(told) {
			return
		}
	}
	fault.Guard(func() {
		if told == nil {
			subscriber.OnComplete()
		} else {
			subscriber.OnError(told)
		}
	}, s.scope.Report)
}

func (s *subscription) idle() {
	if s.then != nil {
		s.then.idle()
	}
}
