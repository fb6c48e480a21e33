package tck

import (
	"fmt"
	"reflect"
	"runtime"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/signaltest"
)

// An upstream is the subscription through which a check drives a subscriber.
type upstream[T any] struct {
	calls      signaltest.Watched[calls]
	t          *trial
	subscriber millrace.Subscriber[T]
	element    func(i int) T
	sent       []T
	ended      bool
}

// calls is what a subscriber has done with its subscription.
type calls struct {
	requests  int
	demand    int64
	cancelled bool
	breach    error
}

// connect gives subscriber a new subscription.
func connect[T any](t *trial, subscriber millrace.Subscriber[T], element func(int) T) *upstream[T] {
	u := &upstream[T]{t: t, subscriber: subscriber, element: element}
	t.breaches = append(t.breaches, func() error { return u.calls.Get().breach })
	t.call("OnSubscribe (rule 2.13)", func() { subscriber.OnSubscribe(u) })
	return u
}

// open is connect for a first subscription, which the trial has to end so that
// the subscriber's goroutines can leave.
func open[T any](t *trial, subscriber millrace.Subscriber[T], element func(int) T) *upstream[T] {
	u := connect(t, subscriber, element)
	t.cleanups = append(t.cleanups, func() {
		if !u.ended {
			u.end(completion[T]())
		}
	})
	return u
}

func completion[T any]() signaltest.Signal[T] { return signaltest.Signal[T]{Kind: signaltest.Complete} }

func plannedError[T any]() signaltest.Signal[T] {
	return signaltest.Signal[T]{Kind: signaltest.Error, Err: errPlanned}
}

func (u *upstream[T]) Request(n int64) {
	u.note("Request", func(c *calls) {
		c.requests++
		c.demand = signaltest.AddDemand(c.demand, n)
		if n < 1 {
			c.breach = fmt.Errorf("rule 3.9: the subscriber called Request(%d)", n)
		}
	})
}

func (u *upstream[T]) Cancel() { u.note("Cancel", func(c *calls) { c.cancelled = true }) }

func (u *upstream[T]) note(method string, change func(*calls)) {
	inside := insideTerminalSignal()
	u.calls.Update(func(c *calls) {
		change(c)
		if inside {
			c.breach = fmt.Errorf("rule 2.3: the subscriber called %s from OnComplete or OnError", method)
		}
	})
}

func (u *upstream[T]) await(what string, ready func(calls) bool) {
	u.t.expect(u.calls.Await(u.t.timeout, ready), "expected the subscriber to call %s within %v", what, u.t.timeout)
}

func (u *upstream[T]) expectDemand() {
	u.await("Request", func(c calls) bool { return c.demand > int64(len(u.sent)) })
}

func (u *upstream[T]) expectCancel() { u.await("Cancel", func(c calls) bool { return c.cancelled }) }

// next sends an element once there is demand for it.
func (u *upstream[T]) next() {
	u.expectDemand()
	element := u.element(len(u.sent))
	u.sent = append(u.sent, element)
	u.t.call("OnNext (rule 2.13)", func() { u.subscriber.OnNext(element) })
}

func (u *upstream[T]) end(signal signaltest.Signal[T]) {
	u.ended = true
	u.t.call(string(signal.Kind)+" (rule 2.13)", func() {
		terminalSignal(func() { signaltest.Deliver(u.subscriber, signal) })
	})
}

// terminalSignal marks the stack. A flag would also blame a call that another
// goroutine happens to make meanwhile, which rule 2.3 allows.
//
//go:noinline
func terminalSignal(deliver func()) { deliver() }

func insideTerminalSignal() bool {
	marker := reflect.ValueOf(terminalSignal).Pointer()
	var stack [128]uintptr
	for _, pc := range stack[:runtime.Callers(0, stack[:])] {
		if f := runtime.FuncForPC(pc - 1); f != nil && f.Entry() == marker {
			return true
		}
	}
	return false
}
