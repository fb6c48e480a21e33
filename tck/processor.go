package tck

import (
	"slices"
	"testing"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/signaltest"
)

// A Processor is a subscriber that publishes what it receives.
type Processor[T any] interface {
	millrace.Subscriber[T]
	millrace.Publisher[T]
}

// VerifyProcessor checks the processors that create makes: as publishers, as
// white-box subscribers, and against the rules for the two together. They must
// pass elements on unchanged, and cancel their upstream when the last
// subscriber leaves. element makes the i-th element to send.
func VerifyProcessor[T any](t *testing.T, create func() Processor[T], element func(i int) T, options ...Option) {
	t.Helper()
	s := processorSuite[T]{create, element}
	verify(t, s.checks(), append([]Option{s.failingUpstream}, options...))
}

type processorSuite[T any] struct {
	create  func() Processor[T]
	element func(int) T
}

func (s processorSuite[T]) checks() []check {
	return slices.Concat(
		publisherSuite[T](s.asPublisher).checks(),
		subscriberSuite[T]{s.element, s.asSubscriber}.steeredChecks(),
		[]check{
			required("4.1 passes an error to every subscriber", s.failsEverySubscriber),
			required("4.1 requests for demand from long ago", s.remembersDemand),
			required("4.2 passes an error on without demand", s.failsWithoutDemand),
		},
	)
}

func (s processorSuite[T]) fedWith(t *trial, signals ...signaltest.Signal[T]) millrace.Publisher[T] {
	processor := s.create()
	feed := signaltest.NewFeed[T](processor, signaltest.Policy{})
	feed.Push(signals...)
	t.call("OnSubscribe (rule 2.13)", func() { feed.Start(t.ctx) })
	return processor
}

func (s processorSuite[T]) asPublisher(t *trial, n int64) millrace.Publisher[T] {
	signals := make([]signaltest.Signal[T], n, n+1)
	for i := range signals {
		signals[i] = signaltest.Signal[T]{Kind: signaltest.Next, Element: s.element(i)}
	}
	return s.fedWith(t, append(signals, completion[T]())...)
}

func (s processorSuite[T]) failingUpstream(c *config) {
	c.failing = func(t *trial) failure { return subscribe(t, s.fedWith(t, plannedError[T]()), nil) }
}

// asSubscriber does not wait for OnSubscribe, which a processor may hold back
// until it has an upstream.
func (s processorSuite[T]) asSubscriber(t *trial) (millrace.Subscriber[T], *probe[T]) {
	processor, observer := s.create(), newProbe[T](t, nil)
	t.call("Subscribe (rule 1.9)", func() { processor.Subscribe(t.ctx, observer) })
	return processor, observer
}

func (s processorSuite[T]) start(t *trial) (Processor[T], rig[T]) {
	processor := s.create()
	return processor, rig[T]{open(t, processor, s.element), subscribe(t, processor, nil)}
}

func (s processorSuite[T]) failsEverySubscriber(t *trial) {
	t.needMulticast()
	processor, r := s.start(t)
	second := subscribe(t, processor, nil)
	r.observer.request(1)
	second.request(2)
	r.relay(1)
	second.expectElements(1)
	r.expectToEnd(plannedError[T]())
	second.expectErrorIs(errPlanned)
}

func (s processorSuite[T]) remembersDemand(t *trial) {
	processor, r := s.start(t)
	r.observer.request(20)
	r.relay(2)
	if !t.unicast {
		// A newcomer must not make the processor forget the first subscriber.
		subscribe(t, processor, nil).request(18)
	}
	r.relay(18)
}

func (s processorSuite[T]) failsWithoutDemand(t *trial) {
	_, r := s.start(t)
	r.expectToEnd(plannedError[T]())
}
