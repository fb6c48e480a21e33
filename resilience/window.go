package resilience

import "time"

// A window counts the calls that ended recently. That of gobreaker files a call
// under its start, and so never counts one that ran for longer than the window,
// as those to a dependency that hangs do.
type window struct {
	step    time.Duration
	began   time.Time // the first bucket
	buckets [10]tally // newest first
}

type tally struct{ calls, failures int64 }

func newWindow(length time.Duration) *window {
	w := &window{began: time.Now()}
	w.step = max(length/time.Duration(len(w.buckets)), 1)
	return w
}

func (w *window) add(failed bool) {
	if passed := time.Since(w.began).Truncate(w.step); passed > 0 {
		w.began = w.began.Add(passed)
		stale := min(int64(passed/w.step), int64(len(w.buckets)))
		copy(w.buckets[stale:], w.buckets[:])
		clear(w.buckets[:stale])
	}
	w.buckets[0].calls++
	if failed {
		w.buckets[0].failures++
	}
}

// total is as of the last add.
func (w *window) total() (sum tally) {
	for _, b := range w.buckets {
		sum.calls, sum.failures = sum.calls+b.calls, sum.failures+b.failures
	}
	return sum
}

func (w *window) reset() { clear(w.buckets[:]) }
