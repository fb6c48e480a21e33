package tck

import (
	"context"
	"fmt"
	"runtime"
	"slices"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/signaltest"
)

// stochasticRounds is how often a check repeats when it depends on a race.
const stochasticRounds = 10

func (s publisherSuite[T]) signalChecks() []check {
	return []check{
		required("1.1 sends exactly one element", s.sendsExactly(1)),
		required("1.1 sends exactly three elements", s.sendsExactly(3)),
		required("1.1 sends no more than requested", s.sendsNoMoreThanRequested),
		required("1.2 may end short of the demand", func(t *trial) { s.completesUnder(t, 10) }),
		required("1.3 signals one at a time", s.signalsSerially),
		required("1.3 signals one at a time under concurrent requests", s.serialisesRequests),
		required("1.4 signals failure with OnError", func(t *trial) { t.failedStream() }),
		required("1.5 completes a finite stream", func(t *trial) { s.completed(t) }),
		optional("1.5 completes an empty stream", s.sendsExactly(0)),
		required("1.6 counts as cancelled once ended", s.endsLikeCancel),
		required("1.7 is silent after OnComplete", s.silentAfterComplete),
		required("1.7 is silent after OnError", silentAfterError),
		required("1.9 signals OnSubscribe first", s.subscribesFirst),
		required("1.9 signals OnSubscribe before a rejection", subscribesBeforeRejection),
		required("1.9 panics on a nil subscriber", s.panicsOnNil),
		optional("context ends the stream with its cause", s.followsContext),
	}
}

func (s publisherSuite[T]) sendsExactly(n int64) func(*trial) {
	return func(t *trial) {
		t.needCompletion()
		t.skipIf(t.minElements > n, fmt.Sprintf("the publisher has at least %d elements", t.minElements))
		p, _ := s.start(t, n, n)
		for sent := range n {
			p.request(1)
			p.expectElements(sent + 1)
		}
		p.request(1)
		p.expectComplete(n)
	}
}

// The probe itself objects to an element too many; this check leaves room for one.
func (s publisherSuite[T]) sendsNoMoreThanRequested(t *trial) {
	p, n := s.start(t, 1, 5)
	t.settle()
	var total int64
	for _, step := range []int64{1, 1, 2} {
		total += step
		p.request(step)
		p.expectElements(min(total, n))
		t.settle()
	}
}

// completesUnder expects a whole stream in answer to more demand than it needs.
func (s publisherSuite[T]) completesUnder(t *trial, requests ...int64) {
	t.needCompletion()
	n := t.size(0, 3)
	// Requests made inside OnSubscribe add up before a synchronous publisher can end.
	p := subscribe(t, s(t, n), func(p *probe[T], kind signaltest.Kind) {
		if kind == signaltest.Subscribe {
			for _, request := range requests {
				p.requestInSignal(max(request, t.minElements+1))
			}
		}
	})
	p.expectComplete(n)
}

// dawdle keeps a signal open so that another can run into it. It yields, since
// sleeping would stop the bubble's clock if the publisher holds a mutex.
func dawdle() {
	for range 4 {
		runtime.Gosched()
	}
}

func (s publisherSuite[T]) signalsSerially(t *trial) {
	n := t.size(0, 10)
	for range stochasticRounds {
		p := subscribe(t, s(t, n), func(p *probe[T], kind signaltest.Kind) {
			if !kind.Terminal() && p.Get().Elements <= n {
				p.requestInSignal(1)
			}
			dawdle()
		})
		p.expectAll(n)
	}
}

func (s publisherSuite[T]) serialisesRequests(t *trial) {
	const callers = 4
	t.skipIf(!t.concurrent, "overlapping requests break rule 2.7: see tck.ConcurrentCalls")
	n := t.size(1, 12)
	for range stochasticRounds {
		p := subscribe(t, s(t, n), func(*probe[T], signaltest.Kind) { dawdle() })
		requests := func() {
			for range n/callers + 1 {
				p.Request(1)
			}
		}
		t.call("Request (rule 3.16)", slices.Repeat([]func(){requests}, callers)...)
		p.expectAll(n)
	}
}

// expectAll waits for n elements, and for completion if the publisher has one.
func (p *probe[T]) expectAll(n int64) {
	if p.t.endless {
		p.expectElements(n)
		p.cancel()
	} else {
		p.expectComplete(n)
	}
}

func (t *trial) subscribeToFailing() failure {
	t.skipIf(t.failing == nil, "needs a publisher that fails: see tck.Failing")
	return t.failing(t)
}

func (t *trial) failedStream() failure {
	p := t.subscribeToFailing()
	p.request(millrace.Unbounded)
	_ = p.expectError()
	return p
}

func (s publisherSuite[T]) endsLikeCancel(t *trial) {
	p := s.completed(t)
	p.expectSilence("Request(-1) and Cancel on an ended stream", func() {
		p.request(-1)
		p.cancel()
	})
}

func (s publisherSuite[T]) silentAfterComplete(t *trial) {
	p := s.completed(t)
	p.expectSilence("OnComplete", func() { p.request(10) })
}

func silentAfterError(t *trial) {
	p := t.failedStream()
	p.expectSilence("OnError", func() { p.request(10) })
}

func (s publisherSuite[T]) subscribesFirst(t *trial) {
	s.start(t, 0, 0)
	t.settle()
}

func subscribesBeforeRejection(t *trial) {
	t.subscribeToFailing()
	t.settle()
}

func (s publisherSuite[T]) panicsOnNil(t *trial) {
	publisher := s(t, t.size(0, 1))
	t.expectPanic("Subscribe with a nil subscriber", func() { publisher.Subscribe(t.ctx, nil) })
}

// followsContext checks the one rule that millrace.Publisher adds to the specification.
func (s publisherSuite[T]) followsContext(t *trial) {
	n := t.size(1, 10)
	ctx, cancel := context.WithCancelCause(t.ctx)
	defer cancel(nil)
	publisher, p := s(t, n), newProbe[T](t, nil)
	p.attach(func() { publisher.Subscribe(ctx, p) })
	p.underWay(n)
	cancel(errPlanned)
	p.expectErrorIs(errPlanned)
}
