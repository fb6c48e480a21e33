package stream

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/scope"
)

// subscription is the root that a Subscriber gets.
type subscription struct {
	root    scope.Root
	trigger trigger
	verdict atomic.Pointer[error] // how it ends: the first of Cancel, a fault and the outcome
}

// endReceiver is the end of a Subscriber.
type endReceiver interface {
	OnError(error)
	OnComplete()
}

// subscribed is a subscription with its Subscriber, until it has ended.
type subscribed[T any] struct {
	subscription subscription
	subscriber   millrace.Subscriber[T]
}

// subscribe runs plan for subscriber.
func subscribe[T any](ctx context.Context, plan *Plan[T], subscriber millrace.Subscriber[T]) {
	s := &subscribed[T]{subscriber: subscriber}
	s.subscription.open(ctx, subscriber != nil)
	s.subscription.trigger.up = plan.Attach(&s.subscription.root.Scope, Receiver[T]{func(v T) bool {
		s.subscription.root.ForgetCommits()
		s.subscriber.OnNext(v)
		return true
	}, s})
	s.subscription.greet(subscriber)
}

//go:noinline
func (s *subscribed[T]) End(outcome error) {
	subscriber := s.subscriber
	s.subscriber = nil // rule 3.13
	s.subscription.tell(subscriber, outcome)
}

func (s *subscription) open(ctx context.Context, hasSubscriber bool) {
	fault.Check("Subscribe").Given("ctx", ctx != nil).Given("subscriber", hasSubscriber).Must()
	s.root.Init(ctx, scope.Stoppable, scope.IdleFunc(nil))
	s.root.TakeHandoff()
}

func (s *subscription) greet(subscriber interface{ OnSubscribe(millrace.Subscription) }) {
	defer s.trigger.start(&s.root, 0)
	fault.Guard(func() { subscriber.OnSubscribe(s) }, s.fail)
}

func (s *subscription) Request(n int64) {
	if n > 0 {
		s.trigger.request(n)
		return
	}
	s.fail(fmt.Errorf("%w: Request(%d): rule 3.9 wants a positive number", millrace.ErrInvalidRequest, n))
}

func (s *subscription) Cancel() { s.stopWith(&scope.ErrCancelled) }

func (s *subscription) fail(err error) { s.stopWith(&err) }

func (s *subscription) stopWith(verdict *error) {
	if s.verdict.CompareAndSwap(nil, verdict) {
		s.trigger.cancel(&s.root)
	}
}

func (s *subscription) tell(subscriber endReceiver, outcome error) {
	s.trigger.unwatchContext()
	told := s.root.InDoubtIfEnded(scope.Overrule(s.root.Context(), outcome))
	defer s.root.Release()
	defer s.root.Scope.Stop(told)
	defer s.signalEnd(subscriber, told, outcome)
	s.root.RunEndHooks(told)
}

func (s *subscription) signalEnd(subscriber endReceiver, told, outcome error) {
	if !s.verdict.CompareAndSwap(nil, &told) {
		s.root.Scope.Report(outcome)
		if told = *s.verdict.Load(); !scope.IsFailure(told) {
			return
		}
	}
	fault.Guard(func() {
		if told == nil {
			subscriber.OnComplete()
		} else {
			subscriber.OnError(told)
		}
	}, s.root.Scope.Report)
}
