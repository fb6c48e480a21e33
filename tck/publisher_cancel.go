package tck

import (
	"runtime"
	"weak"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/signaltest"
)

func (s publisherSuite[T]) cancelChecks() []check {
	return []check{
		optional("1.8 sends no terminal signal for Cancel", s.cancelsQuietly),
		required("3.5 returns from Cancel promptly, on any goroutine", s.cancelsPromptly),
		required("3.6 ignores Request after Cancel", s.ignoresRequestAfterCancel),
		required("3.7 ignores Cancel after Cancel", s.ignoresSecondCancel),
		required("3.12 stops after Cancel", s.stopsAfterCancel),
		required("3.13 drops the subscriber after Cancel", s.dropsSubscriber),
		required("3.15 returns normally from Cancel", func(t *trial) { s.inEveryState(t, (*probe[T]).cancel) }),
	}
}

func (s publisherSuite[T]) midStream(t *trial) *probe[T] {
	p, n := s.start(t, 1, 10)
	p.underWay(n)
	return p
}

func (s publisherSuite[T]) cancelsQuietly(t *trial) {
	p := s.midStream(t)
	p.expectSilence("Cancel", p.cancel)
}

func (s publisherSuite[T]) cancelsPromptly(t *trial) {
	p := s.midStream(t)
	calls := []func(){p.Cancel}
	if t.concurrent {
		calls = append(calls, p.Cancel, p.Cancel)
	}
	t.expectPrompt("Cancel", func() { t.call("Cancel (rule 3.15)", calls...) })
}

func (s publisherSuite[T]) ignoresRequestAfterCancel(t *trial) {
	p := s.midStream(t)
	p.cancel()
	p.expectSilence("Cancel and Request", func() {
		p.request(1)
		p.request(10)
		p.request(-1)
	})
}

func (s publisherSuite[T]) ignoresSecondCancel(t *trial) {
	p := s.midStream(t)
	p.cancel()
	p.expectSilence("a second Cancel", func() {
		p.cancel()
		p.cancel()
	})
}

func (s publisherSuite[T]) stopsAfterCancel(t *trial) {
	n := t.size(longStream, longStream)
	p := subscribe(t, s(t, n), requesting(millrace.Unbounded, func(p *probe[T]) {
		if p.Get().Elements == 1 {
			p.cancelInSignal()
		}
	}))
	p.expectElements(1)
	for seen := int64(0); seen < p.Get().Elements; t.settle() {
		seen = p.Get().Elements
		t.expect(seen < n, "all %d elements came, though the subscriber cancelled at the first", n)
	}
}

func (s publisherSuite[T]) dropsSubscriber(t *trial) {
	n := t.size(1, 3)
	publisher, p := s(t, n), newProbe[T](t, nil)
	// The trial keeps the probe, so the publisher gets a wrapper that only it holds.
	type wrapper struct{ *probe[T] }
	var held weak.Pointer[wrapper]
	p.attach(func() {
		subscriber := &wrapper{p}
		held = weak.Make(subscriber)
		publisher.Subscribe(t.ctx, subscriber)
	})
	p.underWay(n)
	p.cancel()
	p.Update(func(r *signaltest.Record[T]) { r.Subscription = nil })

	// One collection is the rule; a sync.Pool or a slow worker takes more.
	for attempt := 0; attempt < 5 && held.Value() != nil; attempt++ {
		t.settle()
		runtime.GC()
	}
	t.expect(held.Value() == nil, "the subscriber is still reachable from the publisher, its goroutines or the context")
	runtime.KeepAlive(publisher)
}
