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

// A Span is what a timeout limits.
type Span uint8

// The spans.
const (
	EachElement  Span = iota // the time for which demand goes unmet
	FirstElement             // the same, until there has been an element
	WholeStream              // the time from the first request to the end
)

var spanWords = [...]struct{ operator, failure string }{
	EachElement:  {"Timeout", scope.NoSignal},
	FirstElement: {"TimeoutFirst", "TimeoutFirst: no first element within"},
	WholeStream:  {"TimeoutTotal", "TimeoutTotal: no end within"},
}

// Timeout returns the Plan that fails when a span of src lasts for limit, and the
// error that it then fails with.
//
// It is the one stage that ends without waiting for its upstream. So it stands
// between the work above it and whoever waits below, and can let go of that work.
func Timeout[T any](src *stream.Plan[T], span Span, limit time.Duration) (plan *stream.Plan[T], expiry error) {
	p := &timeoutPlan[T]{src: src, span: span, expiry: &scope.ExpiryError{What: spanWords[span].failure, Limit: limit}}
	return p.plan.Init(p, src.Facts().Below(meta.Single|meta.Detached|meta.Streams|meta.Calls)), p.expiry
}

type timeoutPlan[T any] struct {
	plan   stream.Plan[T]
	src    *stream.Plan[T]
	span   Span
	expiry *scope.ExpiryError
}

func (p *timeoutPlan[T]) Describe(s *meta.Stage) {
	s.Name, s.Upstream = spanWords[p.span].operator, p.src
}

func (p *timeoutPlan[T]) Attach(sc *scope.Scope, down stream.Receiver[T]) stream.Subscription {
	t, next := &timeout{span: p.span, expiry: p.expiry, down: down.Ender}, down.Next
	t.race.Open(sc, t)
	t.up = p.src.Attach(&t.race.Above, stream.To(func(v T) bool {
		if !t.pause() {
			t.race.Above.Discard(v)
			return true
		}
		t.race.ForgetCommits()
		taken := next(v)
		if t.resume(taken) {
			t.giveUp()
		}
		return taken
	}, t))
	return t
}

// A timeout runs the clock of a Race for as long as there is demand and no element is passing.
// That of a WholeStream never stops, and if it runs out during an element, the end follows that.
type timeout struct {
	race   scope.Race
	up     stream.Subscription
	down   scope.Ender
	span   Span
	expiry *scope.ExpiryError

	mu                  sync.Mutex
	alarm               clock.Alarm
	room                int64
	emitting, ended     bool
	hadElement, overdue bool
}

// pause stops the clock for an element, and reports whether it came in time.
func (t *timeout) pause() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.ended {
		t.emitting, t.hadElement = true, true
		if t.span != WholeStream {
			t.alarm.Unset()
		}
	}
	return !t.ended
}

// resume reports whether the clock has won meanwhile, so that the caller must give up.
func (t *timeout) resume(taken bool) (won bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if taken && t.room != millrace.Unbounded {
		t.room--
	}
	t.emitting = false
	if t.overdue {
		return t.expire()
	}
	t.startClockIfWanted()
	return false
}

func (t *timeout) startClockIfWanted() {
	if t.room > 0 && !t.emitting && !t.ended && (t.span != FirstElement || !t.hadElement) {
		t.startClock()
	}
}

func (t *timeout) startClock() {
	if !t.alarm.IsSet() {
		t.alarm.Set(t.expiry.Limit, func() func() { return t.ring })
	}
}

// Expiry implements scope.Expirer.
func (t *timeout) Expiry() (at time.Duration, running bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.alarm.Deadline(), t.alarm.IsSet()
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
	t.overdue = rang && t.emitting && !t.ended
	due := rang && !t.overdue
	won := due && t.expire()
	t.mu.Unlock()
	if won {
		t.giveUp()
	} else if due {
		t.race.StopWaiting()
	}
}

func (t *timeout) expire() (won bool) {
	won = t.race.Expire()
	t.ended = t.ended || won
	return won
}

func (t *timeout) giveUp() {
	t.race.StopWaiting()
	outcome := scope.ErrCancelled
	if !t.race.Above.Ended() {
		outcome = t.expiry
	}
	defer func() { t.down.End(t.race.Above.InDoubt(outcome)) }()
	defer t.up.Cancel()
	t.race.GiveUp(outcome)
}
