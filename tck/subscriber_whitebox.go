package tck

import "github.com/stretchr/testify/assert"

// steeredChecks adds the checks that need an observer.
func (s subscriberSuite[T]) steeredChecks() []check {
	return append(s.checks(),
		required("2.6 requests, receives and cancels when told", s.followsOrders),
		required("2.8 takes OnNext after Cancel", s.takesElementAfterCancel),
		required("3.8 receives all that it requested", s.receivesAllRequested),
	)
}

// relay sends n elements, and expects the observer to have seen all so far.
func (r rig[T]) relay(n int) {
	for range n {
		r.next()
	}
	r.observer.expectElements(int64(len(r.sent)))
	got := r.observer.elements()
	r.t.expect(assert.ObjectsAreEqual(r.sent, got), "sent %v, and the subscriber reported %v", r.sent, got)
}

func (s subscriberSuite[T]) followsOrders(t *trial) {
	r := s.demanding(t)
	r.relay(1)
	r.observer.request(1)
	r.relay(1)
	r.observer.cancel()
	r.expectCancel()
}

func (s subscriberSuite[T]) takesElementAfterCancel(t *trial) {
	r := s.demanding(t)
	r.observer.cancel()
	r.expectCancel()
	r.next()
	t.settle()
}

func (s subscriberSuite[T]) receivesAllRequested(t *trial) {
	r := s.start(t)
	r.observer.request(2)
	r.observer.request(3)
	r.relay(5)
}
