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

// subscribed is a subscription with its Subscriber, until it has ended.
type subscribed[T any] struct {
	subscription
	subscriber millrace.Subscriber[T]
}

// subscribe runs plan for subscriber. When every callback has returned, it tells then.
func subscribe[T any](ctx context.Context, plan *Plan[T], subscriber millrace.Subscriber[T], then interface{ idle() }) {
	fault.Check("Subscribe").Given("ctx", ctx != nil).Given("subscriber", subscriber != nil).Must()
	s := &subscribed[T]{subscriber: subscriber}
	s.then = then
	s.init(ctx, true, &s.subscription)
	s.takeHandoff(ctx)
	s.up = plan.Attach(&s.scope, Sink[T]{func(v T) bool {
		s.subscriber.OnNext(v)
		return true
	}, s})
	defer s.start(0)
	fault.Guard(func() { subscriber.OnSubscribe(&s.subscription) }, s.fail)
}

func (s *subscribed[T]) End(outcome error) {
	subscriber := s.subscriber
	s.subscriber = nil // rule 3.13
	s.tell(subscriber.OnComplete, subscriber.OnError, outcome)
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

func (s *subscription) tell(onComplete func(), onError func(error), outcome error) {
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
			onComplete()
		} else {
			onError(told)
		}
	}, s.scope.Report)
}

func (s *subscription) idle() {
	if s.then != nil {
		s.then.idle()
	}
}
