package insight

import (
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"
)

// All calls are timed, until a run of them comes faster than one in timedInterval. Then up
// to mostSkipped are skipped after each that is timed. How many is random, so that it cannot
// fall in step with a pattern in the input.
const (
	timedInterval = 20 * time.Microsecond
	runLength     = 64
	mostSkipped   = 1024
)

// A sampler picks the calls of one stage that are worth the cost of reading the clock.
type sampler struct {
	calls, due atomic.Int64

	mu       sync.Mutex
	picked   int64 // the number of the last call that was
	runFrom  int64
	runBegan time.Time
	skipping bool
}

// pick returns how many calls the next one stands for, or 0 if it is not to be timed.
func (s *sampler) pick() (weight int64) {
	if call := s.calls.Add(1); call >= s.due.Load() {
		return s.take(call)
	}
	return 0
}

func (s *sampler) take(call int64) (weight int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if call <= s.picked { // a later call came first, and stands for this one too
		return 0
	}
	if run := call - s.runFrom; run >= runLength {
		now := time.Now()
		s.skipping = now.Sub(s.runBegan) < time.Duration(run)*timedInterval
		s.runFrom, s.runBegan = call, now
	}
	if s.skipping {
		s.due.Store(call + 1 + rand.Int64N(mostSkipped)) //nolint:gosec // it need not be secret
	}
	weight, s.picked = call-s.picked, call
	return weight
}

// restart has all calls timed again, in case they have slowed down.
func (s *sampler) restart() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.skipping = false
	s.due.Store(0)
}
