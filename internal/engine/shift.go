package engine

import (
	"runtime"
	"sync/atomic"

	"github.com/millrace-go/millrace/internal/pool"
)

const (
	gatePatience = 4  // microseconds that a round waits for another to leave the gate
	lingerings   = 64 // yields of a worker that waits for calls, which is cheaper than waking it
)

// A shift is one core's share of a crew's own calls. It has a pool to itself, and
// takes its answers to the Core together, in a round at the back of that pool's queue.
//
// Invariants:
//   - While it has answers, either its round is queued or running, or its arrival is in the Core's gate.
//   - The pool's scout takes over from a call that blocks, so no call and no answer is held back.
//     Calls that turn slow and keep every core busy hold back the answers of one round.
type shift struct {
	site
	crew    *crew
	place   int  // in the rota
	load    int  // its calls in flight; behind the gate
	answers gate // which nobody enters: it is taken for as long as it holds any
	round   pool.Task
	arrival event
	fed     atomic.Bool // calls wait behind the round
	_       [64]byte    // so that two shifts share no cache line
}

func newShift(w *crew, place int) *shift {
	s := &shift{site: site{newOwnPool(), w.own.scope}, crew: w, place: place}
	s.round.Job, s.arrival.handler = s, s
	return s
}

func (s *shift) take(loaded []*pool.Task) {
	for _, task := range loaded {
		j := jobOf(task)
		j.site, j.shift = &s.site, s
	}
	s.load += len(loaded)
	s.pool.SubmitAll(loaded)
	s.fed.Store(true)
}

func (s *shift) answer(e *event) {
	if s.answers.post(e) {
		s.fed.Store(false)
		s.submit(&s.round)
	}
}

// Run is a round. It waits a moment for the gate, because the calls that it starts stay in its shift.
func (s *shift) Run() {
	w := s.crew
	if c := w.core; pool.Poll(gatePatience, c.gate.enter) {
		w.inRound, w.rota.turn = true, s.place
		s.handOver()
		c.drain()
	} else {
		c.post(&s.arrival)
	}
	for i := 0; i < lingerings && !s.fed.Load(); i++ {
		runtime.Gosched()
	}
}

func (s *shift) Reject(error) { s.Run() }

func (s *shift) handle() {
	s.crew.core.calls.crowded = true
	s.handOver()
}

func (s *shift) handOver() {
	s.crew.rota.endLapIfLost()
	s.crew.core.gate.collect(s.answers.top.Swap(nil))
}
