package tck

import (
	"testing"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/signaltest"
)

// VerifySubscriber checks, as a black box, the subscribers that create makes.
// They must request by themselves. element makes the i-th element to send.
func VerifySubscriber[T any](t *testing.T, create func() millrace.Subscriber[T], element func(i int) T, options ...Option) {
	t.Helper()
	verify(t, blackboxChecks(create, element), options)
}

// VerifyWhiteboxSubscriber checks subscribers that the test can watch and steer.
// A subscriber from create must report each signal that it processes to
// observer. With OnSubscribe it hands over a subscription whose Request and
// Cancel make it do the same to its own.
func VerifyWhiteboxSubscriber[T any](
	t *testing.T, create func(observer millrace.Subscriber[T]) millrace.Subscriber[T], element func(i int) T, options ...Option,
) {
	t.Helper()
	verify(t, whiteboxChecks(create, element), options)
}

func blackboxChecks[T any](create func() millrace.Subscriber[T], element func(int) T) []check {
	return subscriberSuite[T]{element, func(*trial) (millrace.Subscriber[T], *probe[T]) { return create(), nil }}.checks()
}

func whiteboxChecks[T any](create func(millrace.Subscriber[T]) millrace.Subscriber[T], element func(int) T) []check {
	return subscriberSuite[T]{element, func(t *trial) (millrace.Subscriber[T], *probe[T]) {
		observer := newProbe[T](t, nil)
		return create(observer), observer
	}}.steeredChecks()
}

// A subscriberSuite makes the subscriber under test, and its observer unless it
// is a black box.
type subscriberSuite[T any] struct {
	element func(int) T
	create  func(*trial) (millrace.Subscriber[T], *probe[T])
}

// A rig is a subscriber between its upstream and its observer.
type rig[T any] struct {
	*upstream[T]
	observer *probe[T] // nil for a black box
}

func (s subscriberSuite[T]) start(t *trial) rig[T] {
	subscriber, observer := s.create(t)
	r := rig[T]{open(t, subscriber, s.element), observer}
	if observer != nil {
		observer.expectSubscription()
	}
	return r
}

// demanding returns a rig whose subscriber has requested. A white box is told to.
func (s subscriberSuite[T]) demanding(t *trial) rig[T] {
	r := s.start(t)
	if r.observer != nil {
		r.observer.request(1)
	}
	r.expectDemand()
	return r
}

func (r rig[T]) expectToEnd(signal signaltest.Signal[T]) {
	r.end(signal)
	switch {
	case r.observer == nil:
		r.t.settle()
	case signal.Kind == signaltest.Complete:
		r.observer.expectComplete(int64(len(r.sent)))
	default:
		r.observer.expectErrorIs(signal.Err)
	}
}

func (s subscriberSuite[T]) checks() []check {
	completes, fails := completion[T](), plannedError[T]()
	return []check{
		required("2.1 requests elements", func(t *trial) { s.demanding(t) }),
		required("2.3 leaves the subscription alone in OnComplete", s.endsAfterElement(completes)),
		required("2.3 leaves the subscription alone in OnError", s.endsAfterElement(fails)),
		required("2.4 requests nothing after the end", s.requestsNothingAfterEnd),
		required("2.5 cancels a second subscription", s.cancelsSecondSubscription),
		required("2.9 takes OnComplete after a request", func(t *trial) { s.demanding(t).expectToEnd(completes) }),
		required("2.9 takes OnComplete without a request", func(t *trial) { s.start(t).expectToEnd(completes) }),
		required("2.10 takes OnError after a request", func(t *trial) { s.demanding(t).expectToEnd(fails) }),
		required("2.10 takes OnError without a request", func(t *trial) { s.start(t).expectToEnd(fails) }),
		required("2.13 returns normally from OnNext", func(t *trial) { s.demanding(t).next() }),
		required("2.13 panics on a nil subscription", s.panicsOnNilSubscription),
		required("2.13 panics on a nil element", s.panicsOnNilElement),
		required("2.13 panics on a nil error", s.panicsOnNilError),
	}
}

// The upstream itself objects to a call from a terminal signal.
func (s subscriberSuite[T]) endsAfterElement(signal signaltest.Signal[T]) func(*trial) {
	return func(t *trial) {
		r := s.demanding(t)
		r.next()
		t.settle()
		r.expectToEnd(signal)
	}
}

func (s subscriberSuite[T]) requestsNothingAfterEnd(t *trial) {
	for _, signal := range []signaltest.Signal[T]{completion[T](), plannedError[T]()} {
		r := s.demanding(t)
		t.settle()
		before := r.calls.Get().requests
		r.end(signal)
		t.settle()
		t.expect(r.calls.Get().requests == before, "the subscriber called Request after %s", signal.Kind)
	}
}

func (s subscriberSuite[T]) cancelsSecondSubscription(t *trial) {
	second := connect(t, s.start(t).subscriber, s.element)
	second.expectCancel()
	t.expect(second.calls.Get().requests == 0, "the subscriber called Request on the second subscription")
}

func (s subscriberSuite[T]) panicsOnNilSubscription(t *trial) {
	subscriber, _ := s.create(t)
	t.expectPanic("OnSubscribe(nil)", func() { subscriber.OnSubscribe(nil) })
}

func (s subscriberSuite[T]) panicsOnNilElement(t *trial) {
	t.skipIf(!t.rejectsNil, "in Go nil is a valid element: see tck.RejectsNil")
	var zero T
	r := s.demanding(t)
	t.expectPanic("OnNext(nil)", func() { r.subscriber.OnNext(zero) })
}

func (s subscriberSuite[T]) panicsOnNilError(t *trial) {
	r := s.start(t)
	t.expectPanic("OnError(nil)", func() { r.subscriber.OnError(nil) })
}
