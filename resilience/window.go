package resilience

import (
	"time"

	"github.com/millrace-go/millrace/internal/clock"
)

// A window counts recent events. It slides in steps of a tenth of its length.
type window struct {
	step    time.Duration
	began   time.Duration // the first bucket
	buckets [10]tally     // newest first
}

type tally struct{ calls, failures, retries int64 }

func newWindow(length time.Duration) window {
	w := window{began: clock.Now()}
	w.step = max(length/time.Duration(len(w.buckets)), 1)
	return w
}

// current slides the window up to now, and returns the bucket to count in.
func (w *window) current() *tally {
	if passed := (clock.Now() - w.began).Truncate(w.step); passed > 0 {
		w.began += passed
		stale := min(int64(passed/w.step), int64(len(w.buckets)))
		copy(w.buckets[stale:], w.buckets[:])
		clear(w.buckets[:stale])
	}
	return &w.buckets[0]
}

// total is as of the last call of current.
func (w *window) total() (sum tally) {
	for _, b := range w.buckets {
		sum.calls += b.calls
		sum.failures += b.failures
		sum.retries += b.retries
	}
	return sum
}
