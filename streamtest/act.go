package streamtest

import (
	"fmt"
	"testing/synctest"
	"time"
)

// action makes a step that starts and ends with the pipeline at rest.
func (s Script[T]) action(name string, act func(*run[T])) Script[T] {
	return s.with(step[T]{want: name, take: func(r *run[T]) (string, bool) {
		synctest.Wait()
		act(r)
		synctest.Wait()
		return "", true
	}})
}

// ThenRequest requests n more elements.
func (s Script[T]) ThenRequest(n int64) Script[T] {
	return s.action(fmt.Sprintf("request %d", n), func(r *run[T]) {
		r.spawn(func() { r.Request(n) })
	})
}

// ThenCancel cancels the subscription. Signals that have come and that no step
// has taken are passed over; a later one fails the script.
func (s Script[T]) ThenCancel() Script[T] {
	return s.action("cancel", func(r *run[T]) {
		r.cancel()
		r.taken += len(r.pending())
	})
}

// ThenAwait lets d pass. Signals that come meanwhile wait for the steps after it.
func (s Script[T]) ThenAwait(d time.Duration) Script[T] {
	return s.action(fmt.Sprintf("await %v", d), func(*run[T]) { time.Sleep(d) })
}

// Then calls f, which may drive a [Publisher] or make assertions on a [Probe].
func (s Script[T]) Then(f func()) Script[T] {
	return s.action("then", func(*run[T]) { f() })
}
