package streamtest

import (
	"context"
	"fmt"
	"runtime/debug"
	"testing/synctest"
	"time"

	"github.com/millrace-go/millrace/internal/signaltest"
)

// surplus is how many elements beyond the expected a run takes before it
// cancels. No time passes while an endless synchronous source has demand.
const surplus = 10_000

// A run is one execution of a script.
type run[T any] struct {
	signaltest.Recorder[T]
	discards signaltest.Watched[[]any]
	timeout  time.Duration
	start    time.Time
	taken    int    // signals that steps have accounted for
	detail   string // what the failed step has to add to the table
}

func (s Script[T]) execute(ctx context.Context) (time.Duration, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	r := &run[T]{timeout: s.settings.timeout, start: time.Now()}
	defer r.cancel()

	var rows []row
	steps := append([]step[T]{s.subscription(ctx)}, s.steps...)
	steps = append(steps, step[T]{want: "no more signals", take: (*run[T]).finish})
	for i, step := range steps {
		got, ok := step.take(r)
		rows = append(rows, row{step.want, got})
		if !ok {
			return time.Since(r.start), r.report(rows, steps[min(i+1, len(steps)-1):len(steps)-1])
		}
	}
	return time.Since(r.start), nil
}

func (s Script[T]) subscription(ctx context.Context) step[T] {
	return step[T]{want: "OnSubscribe", take: func(r *run[T]) (string, bool) {
		publisher := s.create()
		if s.instrument != nil {
			publisher = s.instrument(r, publisher)
		}
		if s.settings.context != nil {
			ctx = s.settings.context(ctx)
		}
		r.During = func(kind signaltest.Kind) {
			switch {
			case kind == signaltest.Subscribe && s.settings.request != 0:
				r.Reenter(func() { r.Request(s.settings.request) })
			case r.Get().Elements-surplus > s.elements:
				r.Reenter(r.Cancel)
			}
		}
		r.spawn(func() { publisher.Subscribe(ctx, r) })
		r.Await(r.timeout, func(record signaltest.Record[T]) bool { return record.Subscription != nil || record.Breach != nil })
		if r.Get().Subscription == nil {
			return "nothing", false
		}
		return "OnSubscribe", true
	}}
}

// spawn makes a call that may run the whole stream, or block, beside the script.
func (r *run[T]) spawn(call func()) {
	go func() {
		defer func() {
			if value := recover(); value != nil {
				r.Update(func(record *signaltest.Record[T]) {
					record.Breach = fmt.Errorf("panic: %v\n%s", value, debug.Stack())
				})
			}
		}()
		call()
	}()
}

func (r *run[T]) cancel() {
	r.spawn(r.Cancel)
	synctest.Wait()
}

func (r *run[T]) pending() []signaltest.Signal[T] { return r.Get().Signals[r.taken:] }

// next takes the next signal and describes it. Its Kind is empty if none comes.
func (r *run[T]) next() (signaltest.Signal[T], string) {
	r.Await(r.timeout, func(record signaltest.Record[T]) bool {
		return len(record.Signals) > r.taken || record.Ended() || record.Breach != nil
	})
	if pending := r.pending(); len(pending) > 0 {
		r.taken++
		return pending[0], r.describe(pending[0])
	}
	return signaltest.Signal[T]{}, r.timed("nothing", time.Now(), "by")
}

func (r *run[T]) describe(signal signaltest.Signal[T]) string {
	return r.timed(signal.String(), signal.At, "at")
}

func (r *run[T]) timed(what string, when time.Time, preposition string) string {
	if when.Equal(r.start) {
		return what
	}
	return fmt.Sprintf("%s %s %v", what, preposition, when.Sub(r.start))
}

func (r *run[T]) finish() (string, bool) {
	synctest.Wait()
	if len(r.pending()) == 0 {
		return "", r.Get().Breach == nil
	}
	_, got := r.next()
	return got, false
}
