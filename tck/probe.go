package tck

import (
	"errors"
	"fmt"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/signaltest"
)

// longStream is the most elements that a check asks for, and so the number
// within which "eventually" has to happen.
const longStream = 1000

// A probe is the subscriber through which a check drives a publisher. Its calls on
// the subscription never overlap (rule 2.7): either the check makes them all, or a
// reaction does, until the check cancels.
type probe[T any] struct {
	signaltest.Recorder[T]
	t         *trial
	reactions signaltest.Watched[reactions]
}

type reactions struct {
	calls   int // on the subscription, that have not returned
	stopped bool
}

// A reaction runs inside each signal that a probe gets.
type reaction[T any] func(p *probe[T], kind signaltest.Kind)

// requesting returns the reaction that asks for n in OnSubscribe, and runs onNext in each OnNext.
func requesting[T any](n int64, onNext func(*probe[T])) reaction[T] {
	return func(p *probe[T], kind signaltest.Kind) {
		if kind == signaltest.Subscribe {
			p.requestInSignal(n)
		}
		if kind == signaltest.Next {
			onNext(p)
		}
	}
}

// failure is a probe on the [Failing] publisher, whatever its element type.
type failure interface {
	request(n int64)
	expectError() error
	expectSilence(after string, provoke func())
}

func newProbe[T any](t *trial, react reaction[T]) *probe[T] {
	p := &probe[T]{t: t}
	p.During = func(kind signaltest.Kind) {
		if p.Get().Elements > 2*longStream+t.minElements {
			select {} // holds a runaway publisher, which would otherwise fill the memory
		}
		if react != nil {
			react(p, kind)
		}
	}
	t.breaches = append(t.breaches, func() error { return p.Get().Breach })
	t.cleanups = append(t.cleanups, p.cancel)
	return p
}

func subscribe[T any](t *trial, publisher millrace.Publisher[T], react reaction[T]) *probe[T] {
	p := newProbe(t, react)
	p.attach(func() { publisher.Subscribe(t.ctx, p) })
	return p
}

func (p *probe[T]) attach(subscribe func()) {
	p.t.call("Subscribe (rule 1.9)", subscribe)
	p.expectSubscription()
}

func (p *probe[T]) expectSubscription() {
	p.await("OnSubscribe", func(r signaltest.Record[T]) bool { return r.Subscription != nil })
}

func (p *probe[T]) request(n int64) {
	p.t.call(fmt.Sprintf("Request(%d) (rule 3.16)", n), func() { p.Request(n) })
}

func (p *probe[T]) cancel() {
	p.reactions.Update(func(r *reactions) { r.stopped = true })
	if !p.reactions.Await(p.t.timeout, func(r reactions) bool { return r.calls == 0 }) {
		p.t.stop(failed, "a call inside a signal (rules 3.15, 3.16) did not return within %v", p.t.timeout)
	}
	p.t.call("Cancel (rule 3.15)", p.Cancel)
}

// requestInSignal and cancelInSignal are for reactions.
func (p *probe[T]) requestInSignal(n int64) { p.inSignal(func() { p.Request(n) }) }
func (p *probe[T]) cancelInSignal()         { p.inSignal(p.Cancel) }

func (p *probe[T]) inSignal(call func()) {
	var stopped bool
	p.reactions.Update(func(r *reactions) {
		r.calls++
		stopped = r.stopped
	})
	defer p.reactions.Update(func(r *reactions) { r.calls-- })
	if !stopped {
		p.Reenter(call)
	}
}

func (p *probe[T]) await(what string, ready func(signaltest.Record[T]) bool) signaltest.Record[T] {
	p.Await(p.t.timeout, func(r signaltest.Record[T]) bool { return ready(r) || r.Ended() || r.Breach != nil })
	r := p.Get()
	if !ready(r) {
		ending := fmt.Sprintf("nothing more within %v", p.t.timeout)
		if r.Ended() {
			ending = r.End.String()
		}
		p.t.stop(unmet, "expected %s; got %d elements and then %s", what, r.Elements, ending)
	}
	return r
}

// expectElements waits until n elements have come in all.
func (p *probe[T]) expectElements(n int64) {
	p.await(fmt.Sprintf("%d elements", n), func(r signaltest.Record[T]) bool { return r.Elements >= n })
}

// expectComplete waits for completion after exactly n elements in all.
func (p *probe[T]) expectComplete(n int64) {
	p.await(fmt.Sprintf("%d elements and OnComplete", n), func(r signaltest.Record[T]) bool {
		return r.Elements == n && r.End.Kind == signaltest.Complete
	})
}

func (p *probe[T]) expectError() error {
	return p.await("OnError", func(r signaltest.Record[T]) bool { return r.End.Kind == signaltest.Error }).End.Err
}

func (p *probe[T]) expectErrorIs(target error) {
	err := p.expectError()
	p.t.expect(errors.Is(err, target), "expected an error that wraps %q; got %q", target, err)
}

// expectSilence lets signals that are on their way arrive, and then expects
// that provoke causes no more.
func (p *probe[T]) expectSilence(after string, provoke func()) {
	p.t.settle()
	before := len(p.Get().Signals)
	provoke()
	p.t.settle()
	extra := p.Get().Signals[before:]
	p.t.expect(len(extra) == 0, "expected no signal after %s; got %v", after, extra)
}

func (p *probe[T]) elements() []T {
	var elements []T
	for _, signal := range p.Get().Signals {
		if signal.Kind == signaltest.Next {
			elements = append(elements, signal.Element)
		}
	}
	return elements
}
