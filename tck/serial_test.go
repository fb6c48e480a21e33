package tck

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/millrace-go/millrace"
)

// A slowLine passes calls on from other goroutines, so that no signal is nested in
// one, and takes its time over each, so that a call which can overlap it does.
type slowLine struct {
	millrace.Subscriber[int64]
	up       millrace.Subscription
	calls    atomic.Int64
	overlaps *atomic.Int64
}

func (l *slowLine) OnSubscribe(up millrace.Subscription) {
	l.up = up
	l.Subscriber.OnSubscribe(l)
}

func (l *slowLine) Request(n int64) { l.pass(func() { l.up.Request(n) }) }
func (l *slowLine) Cancel()         { l.pass(l.up.Cancel) }

func (l *slowLine) pass(call func()) {
	if l.calls.Add(1) > 1 {
		l.overlaps.Add(1)
	}
	defer l.calls.Add(-1)
	go call()
	time.Sleep(time.Millisecond)
}

type behindSlowLine struct {
	millrace.Publisher[int64]
	overlaps *atomic.Int64
}

func (p behindSlowLine) Subscribe(ctx context.Context, subscriber millrace.Subscriber[int64]) {
	if subscriber != nil {
		subscriber = &slowLine{Subscriber: subscriber, overlaps: p.overlaps}
	}
	p.Publisher.Subscribe(ctx, subscriber)
}

func TestTheKitMakesOneCallAtATime(t *testing.T) {
	overlapping := func(options ...Option) (names []string) {
		var overlaps atomic.Int64
		checks := publisherChecks(func(n int64) millrace.Publisher[int64] { return behindSlowLine{counters(flawless)(n), &overlaps} })
		for _, c := range checks {
			v := evaluate(t, checks, c.name, options...)
			assert.NotEqual(t, failed, v.outcome, "%s: %s", c.name, v.reason)
			if overlaps.Swap(0) > 0 {
				names = append(names, c.name)
			}
		}
		return names
	}
	assert.Empty(t, overlapping(Strict()))
	assert.Equal(t, []string{"1.3 signals one at a time under concurrent requests", "3.5 returns from Cancel promptly, on any goroutine"},
		overlapping(ConcurrentCalls()))
}
