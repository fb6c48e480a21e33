package stages

import (
	"sync"
	"time"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/clock"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/stream"
)

// Timeout returns the Plan that fails when src leaves demand unmet for limit.
//
// It is the one stage that ends without waiting for its upstream. So it stands
// between the work above it and whoever waits below, and can let go of that work.
func Timeout[T any](src *stream.Plan[T], limit time.Duration) *stream.Plan[T] {
	p := &timeoutPlan[T]{src: src, limit: limit}
	return p.plan.Init(p, src.Facts().Below(meta.Single|meta.Detached|meta.Streams|meta.Calls))
}

type timeoutPlan[T any] struct {
	plan  stream.Plan[T]
	src   *stream.Plan[T]
	limit time.Duration
}

func (p *timeoutPlan[T]) Describe() meta.Stage { return meta.Stage{Name: "Timeout", Upstream: p.src} }

func (p *timeoutPlan[T]) Attach(sc *scope.Scope, down stream.Receiver[T]) stream.Subscription {
	t, next := &timeout{limit: p.limit, down: down.Ender}, down.Next
	t.race.Open(sc, t)
	t.up = p.src.Attach(&t.race.Above, stream.To(func(v T) bool {
		if !t.pause() {
			t.race.Above.Discard(v)
			return true
		}
		taken := next(v)
		t.resume(taken)
		return taken
	}, t))
	return t
}

// A timeout runs the clock of a Race for as long as there is demand and no element is passing.
type timeout struct {
	race  scope.Race
	up    stream.Subscription
	down  scope.Ender
	limit time.Duration

	mu              sync.Mutex
	alarm           clock.Alarm
	room            int64
	emitting, ended bool
}

// pause stops the clock for an element, and reports whether it came in time.
func (t *timeout) pause() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.ended {
		t.emitting = true
		t.alarm.Unset()
	}
	return !t.ended
}

func (t *timeout) resume(taken bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if taken && t.room != millrace.Unbounded {
		t.room--
	}
	t.emitting = false
	t.startClockIfWanted()
}

func (t *timeout) startClockIfWanted() {
	if t.room > 0 && !t.emitting && !t.ended {
		t.startClock()
	}
}

func (t *timeout) startClock() {
	if !t.alarm.IsSet() {
		t.alarm.Set(t.limit, func() func() { return t.ring })
	}
}

func (t *timeout) Request(n int64) {
	t.mu.Lock()
	t.room = stream.Plus(t.room, n)
	t.startClockIfWanted()
	t.mu.Unlock()
	t.up.Request(n)
}

// Cancel leaves the clock running, so that a callback which ignores its context
// is waited for no longer than it would have been.
func (t *timeout) Cancel() {
	defer t.up.Cancel()
	t.race.Above.Stop(nil)
}

func (t *timeout) End(outcome error) {
	t.mu.Lock()
	inTime := t.race.Finish()
	t.ended = true
	if inTime && t.race.Busy() {
		t.startClock()
	}
	t.mu.Unlock()
	if !inTime {
		defer t.race.Leave()
		t.race.Above.Report(outcome)
		return
	}
	defer t.race.Above.Stop(outcome)
	defer t.down.End(outcome)
	t.race.Leave()
}

func (t *timeout) Idle() {
	t.mu.Lock()
	t.alarm.Release()
	t.mu.Unlock()
	t.race.StopWaiting()
}

func (t *timeout) ring() {
	t.mu.Lock()
	rang := t.alarm.Rang()
	won := rang && t.race.Expire()
	t.ended = t.ended || won
	t.mu.Unlock()
	if rang {
		t.race.StopWaiting()
	}
	if !won {
		return
	}
	outcome := scope.ErrCancelled
	if !t.race.Above.Ended() {
		outcome = scope.TimeoutError(t.limit)
	}
	defer t.down.End(outcome)
	defer t.up.Cancel()
	t.race.GiveUp(outcome)
}
