package tck

import (
	"math"
	"strings"
	"sync/atomic"
	"time"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/signaltest"
)

// promptly is the longest that Request and Cancel may take.
const promptly = time.Second

func (s publisherSuite[T]) requestChecks() []check {
	const half = millrace.Unbounded / 2
	return []check{
		required("3.2 takes Request inside OnSubscribe and OnNext", s.takesRequestInSignals),
		required("3.3 bounds recursion", s.boundsRecursion),
		optional("3.4 returns from Request promptly", s.requestsPromptly),
		required("3.8 adds up requests", s.addsUpRequests),
		required("3.9 fails on a request for zero", s.rejects(0)),
		required("3.9 fails on a negative request", s.rejects(-1, math.MinInt64)),
		optional("3.9 explains the invalid request", s.explainsRejection),
		required("3.16 returns normally from Request", func(t *trial) {
			s.inEveryState(t, func(p *probe[T]) { p.request(1) })
		}),
		required("3.17 takes a demand of MaxInt64", func(t *trial) { s.completesUnder(t, millrace.Unbounded) }),
		required("3.17 takes demand that adds up to MaxInt64", func(t *trial) { s.completesUnder(t, half, half, 1) }),
		required("3.17 takes demand beyond MaxInt64", s.takesExcessDemand),
	}
}

func (s publisherSuite[T]) takesRequestInSignals(t *trial) {
	n := t.size(1, 6)
	p := subscribe(t, s(t, n), func(p *probe[T], kind signaltest.Kind) {
		if kind == signaltest.Subscribe {
			p.requestInSignal(1)
		}
		if !kind.Terminal() && p.Get().Elements < n {
			p.requestInSignal(1)
		}
	})
	p.expectElements(n)
}

func (s publisherSuite[T]) boundsRecursion(t *trial) {
	t.skipIf(t.maxRecursion >= longStream, "MaxRecursion is deeper than the longest stream")
	n := t.size(t.maxRecursion+1, min(t.maxRecursion+10, longStream))
	var depth atomic.Int64
	var tooDeep atomic.Bool
	p := subscribe(t, s(t, n), requesting(1, func(p *probe[T]) {
		if depth.Add(1) > t.maxRecursion {
			tooDeep.Store(true)
		}
		defer depth.Add(-1)
		if p.Get().Elements < n {
			p.requestInSignal(1)
		}
	}))
	p.expectElements(n)
	t.settle()
	t.expect(!tooDeep.Load(), "OnNext nested through Request more than %d deep", t.maxRecursion)
}

func (t *trial) expectPrompt(what string, f func()) {
	start := time.Now()
	f()
	took := time.Since(start)
	t.expect(took <= promptly, "%s took %v", what, took)
}

func (s publisherSuite[T]) requestsPromptly(t *trial) {
	p, _ := s.start(t, 0, 3)
	t.expectPrompt("Request", func() { p.request(1) })
}

func (s publisherSuite[T]) addsUpRequests(t *trial) {
	n := t.size(4, 10)
	p := subscribe(t, s(t, n), requesting(2, func(p *probe[T]) {
		if p.Get().Elements == 1 {
			p.requestInSignal(1)
			p.requestInSignal(1)
		}
	}))
	p.expectElements(4)
}

func (s publisherSuite[T]) rejects(requests ...int64) func(*trial) {
	return func(t *trial) {
		for _, request := range requests {
			p, _ := s.start(t, 1, 10)
			p.request(request)
			p.expectErrorIs(millrace.ErrInvalidRequest)
		}
	}
}

func (s publisherSuite[T]) explainsRejection(t *trial) {
	p, _ := s.start(t, 1, 10)
	p.request(-7)
	message := p.expectError().Error()
	t.expect(strings.Contains(message, "3.9") || strings.Contains(message, "positive") || strings.Contains(message, "negative"),
		"the error %q names neither rule 3.9 nor the sign of the request", message)
}

// inEveryState acts on a subscription that is fresh, cancelled, and ended.
func (s publisherSuite[T]) inEveryState(t *trial, act func(*probe[T])) {
	p, _ := s.start(t, 0, 3)
	act(p)
	p.cancel()
	act(p)
	if !t.endless {
		act(s.completed(t))
	}
}

func (s publisherSuite[T]) takesExcessDemand(t *trial) {
	n := t.size(1, 20)
	p := subscribe(t, s(t, n), requesting(1, func(p *probe[T]) {
		if t.endless && p.Get().Elements >= n {
			p.cancelInSignal()
			return
		}
		p.requestInSignal(millrace.Unbounded - 1)
		p.requestInSignal(millrace.Unbounded - 1)
	}))
	p.expectAll(n)
}
