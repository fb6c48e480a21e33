package engine

import (
	"runtime"
	"time"

	"github.com/millrace-go/millrace/internal/clock"
	"github.com/millrace-go/millrace/internal/pool"
)

// Calls of a few microseconds are worth several cores, but not a visit to the Core
// for each: that moves its state from cache to cache, which takes as long as the call.
const (
	fastestPace   = 300 * time.Nanosecond // from one call to the next, for shifts to be tried
	slowestPace   = 10 * time.Microsecond
	smallestShare = 4    // calls in flight that make a shift worth its rounds
	lapLength     = 1024 // calls
	longestRun    = 256  // laps of one way, before the other is tried
)

// A rota deals a crew's own calls to shifts, for as long as that is faster. Whether it is
// depends on the calls, the stages around them and what else keeps the cores busy, so
// the rota times laps with and without. It belongs behind the gate.
type rota struct {
	turn   int // the shift that last ran the Core
	calls  int // of this lap
	peak   int // of the calls in flight, in this lap
	width  int // how many shifts are at work: none, or at least two
	share  int // of each
	shifts []*shift

	lapStart      time.Duration // zero in the first lap, which is not timed: most streams end within it
	plainPace     time.Duration // of the last lap without shifts
	lapsLeft      int           // before the other way is tried
	term, backoff int           // the lapsLeft that the next run of shifts starts with, and that follow its loss
}

// count notes calls of w that are about to start.
func (r *rota) count(w *crew, calls int) {
	r.peak = max(r.peak, w.core.open)
	if r.calls += calls; r.calls < lapLength {
		return
	}
	now := clock.Now()
	if r.lapStart != 0 {
		r.review((now - r.lapStart) / time.Duration(r.calls))
	}
	for len(r.shifts) < r.width {
		r.shifts = append(r.shifts, newShift(w, len(r.shifts)))
	}
	r.lapStart, r.calls, r.peak = now, 0, 0
}

// endLapIfLost has the next call end a lap of shifts that can no longer be the faster.
func (r *rota) endLapIfLost() {
	if r.width > 0 && clock.Now()-r.lapStart > lapLength*r.plainPace {
		r.calls = max(r.calls, lapLength)
	}
}

// review sets the width for the next lap.
func (r *rota) review(pace time.Duration) {
	faster := pace < r.plainPace*9/10 && pace*time.Duration(r.width) > fastestPace
	switch {
	case r.width > 0 && !faster:
		r.width, r.lapsLeft = 0, r.backoff
		r.term, r.backoff = 0, min(4*r.backoff+1, longestRun)
	case r.lapsLeft > 0:
		r.lapsLeft--
	case r.width > 0: // take the plain pace again, for it may date from a slow start
		r.width = 0
		r.term, r.backoff = min(4*r.term+3, longestRun), 0
	case fastestPace < pace && pace < slowestPace:
		if width := min(runtime.GOMAXPROCS(0), r.peak/smallestShare); width > 1 {
			r.width, r.share, r.plainPace, r.lapsLeft = width, r.peak/width, pace, r.term
		}
	}
}

// deal fills each shift up to its share, from the one whose turn it is. The last takes the rest.
func (r *rota) deal(loaded []*pool.Task) {
	for i := 0; len(loaded) > 0; i++ {
		s, n := r.shifts[(r.turn+i)%r.width], len(loaded)
		if i < r.width-1 {
			n = min(n, r.share-s.load)
		}
		if n > 0 {
			s.take(loaded[:n])
			loaded = loaded[n:]
		}
	}
}
