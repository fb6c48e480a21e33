package signaltest

import (
	"context"
	"fmt"
	"sync"

	"github.com/millrace-go/millrace"
)

// Policy says where a [Feed] departs from the plain behaviour, which is to hold
// elements until they are requested and to keep every rule.
type Policy struct {
	FailWithoutDemand bool // an element that nobody requested fails the stream
	IgnoreDemand      bool
	IgnoreCancel      bool
	IgnoreEnd         bool
}

// A Feed is a subscription that passes on the signals pushed into it. One
// caller at a time delivers; the others leave their signals in the queue.
type Feed[T any] struct {
	policy Policy

	mu         sync.Mutex
	subscriber millrace.Subscriber[T] // nil once the feed is closed
	queue      []Signal[T]
	demand     int64
	failure    error // overtakes the queue
	delivering bool
	onClose    []func() bool
}

// NewFeed returns a feed that queues signals until [Feed.Start].
func NewFeed[T any](subscriber millrace.Subscriber[T], policy Policy) *Feed[T] {
	RequireSubscriber(subscriber)
	return &Feed[T]{subscriber: subscriber, policy: policy, delivering: true}
}

// RequireSubscriber panics if subscriber is nil.
func RequireSubscriber[T any](subscriber millrace.Subscriber[T]) {
	if subscriber == nil {
		panic("millrace: nil subscriber (rule 1.9)")
	}
}

// Start calls OnSubscribe, and fails the stream when ctx ends.
func (f *Feed[T]) Start(ctx context.Context) {
	subscriber := f.subscriber
	failWithCause := func() { f.fail(context.Cause(ctx)) }
	if ctx.Err() != nil {
		failWithCause()
	}
	f.StopOnClose(context.AfterFunc(ctx, failWithCause))
	subscriber.OnSubscribe(f)
	f.change(func() { f.delivering = false })
}

// StopOnClose arranges for stop to be called when the feed ends or is cancelled.
func (f *Feed[T]) StopOnClose(stop func() bool) {
	f.change(func() { f.onClose = append(f.onClose, stop) })
}

// Closed reports whether the feed will deliver nothing more.
func (f *Feed[T]) Closed() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.subscriber == nil
}

// Push adds signals to the queue and delivers what it can.
func (f *Feed[T]) Push(signals ...Signal[T]) {
	f.change(func() { f.queue = append(f.queue, signals...) })
}

// Request implements millrace.Subscription.
func (f *Feed[T]) Request(n int64) {
	if n < 1 {
		f.fail(fmt.Errorf("%w: Request(%d) breaks rule 3.9", millrace.ErrInvalidRequest, n))
		return
	}
	f.change(func() { f.demand = AddDemand(f.demand, n) })
}

// Cancel implements millrace.Subscription.
func (f *Feed[T]) Cancel() {
	if !f.policy.IgnoreCancel {
		f.change(func() { f.subscriber = nil })
	}
}

func (f *Feed[T]) fail(err error) {
	f.change(func() {
		if f.failure == nil {
			f.failure = err
		}
	})
}

// change applies edit under the lock, then delivers unless someone else does.
func (f *Feed[T]) change(edit func()) {
	f.mu.Lock()
	edit()
	for !f.delivering {
		subscriber := f.subscriber
		signal, ok := f.take()
		if !ok {
			break
		}
		f.delivering = true
		f.mu.Unlock()
		Deliver(subscriber, signal)
		f.mu.Lock()
		f.delivering = false
	}
	if f.subscriber == nil {
		for _, stop := range f.onClose {
			stop()
		}
		f.queue, f.onClose = nil, nil
	}
	f.mu.Unlock()
}

func (f *Feed[T]) take() (signal Signal[T], ok bool) {
	if f.subscriber == nil {
		return signal, false
	}
	starved := len(f.queue) > 0 && f.queue[0].Kind == Next && f.demand == 0 && !f.policy.IgnoreDemand
	if starved && f.policy.FailWithoutDemand && f.failure == nil {
		f.failure = fmt.Errorf("%w: the test publisher has no demand for %v", millrace.ErrOverflow, f.queue[0].Element)
	}
	if f.failure != nil {
		f.subscriber = nil
		return Signal[T]{Kind: Error, Err: f.failure}, true
	}
	if starved || len(f.queue) == 0 {
		return signal, false
	}
	signal, f.queue = f.queue[0], f.queue[1:]
	if signal.Kind == Next {
		f.demand = max(f.demand-1, 0)
	} else if !f.policy.IgnoreEnd {
		f.subscriber = nil
	}
	return signal, true
}

// Deliver makes the OnNext, OnError or OnComplete call that signal stands for.
func Deliver[T any](subscriber millrace.Subscriber[T], signal Signal[T]) {
	switch signal.Kind {
	case Next:
		subscriber.OnNext(signal.Element)
	case Error:
		subscriber.OnError(signal.Err)
	default:
		subscriber.OnComplete()
	}
}
