package resilience

import (
	"slices"
	"time"

	"github.com/millrace-go/millrace/internal/clock"
)

// A trial is one half-open period of a Breaker, whose lock guards it.
type trial struct {
	room      int      // for the probes that run or have succeeded
	running   []*probe // oldest first
	successes int
	refusals  int
}

// A probe is a call that was admitted during a trial.
type probe struct {
	breaker   *Breaker
	trial     *trial
	began     time.Duration
	refusals  int // the trial's, when it began
	succeeded bool
}

func (b *Breaker) enterProbe() (*Permit, error) {
	t, now := b.trial, clock.Now()
	for len(t.running) > 0 && now-t.running[0].began >= b.coolDown {
		t.running = t.running[1:] // its outcome still counts
	}
	if len(t.running)+t.successes >= t.room {
		t.refusals++
		return nil, b.refuse("a probe is under way")
	}
	p := &probe{breaker: b, trial: t, began: now, refusals: t.refusals}
	t.running = append(t.running, p)
	b.admitted.Add(1)
	return &Permit{
		FirstElement: func() { p.count(false) },
		Record:       func(outcome error) { b.judge(outcome, p.count) },
		Release:      p.release,
	}, nil
}

// count is called twice for a Flux: for its first element, and for its end.
func (p *probe) count(failed bool) {
	b, t := p.breaker, p.trial
	b.lock()
	defer b.unlock()
	p.stop()
	switch {
	case b.trial != t:
		// A Flux that fails after it closed the breaker is the first failure of the new period.
		if period := b.closed.Load(); failed && p.succeeded && period != nil && b.trips(period, true) {
			b.become(Open)
		}
	case failed:
		b.become(Open)
	case !p.succeeded:
		p.succeeded = true
		t.successes++
		if t.successes >= b.probes {
			b.become(Closed)
		}
	}
}

func (p *probe) release() {
	b, t := p.breaker, p.trial
	b.lock()
	defer b.unlock()
	b.released.Add(1)
	// A request that makes several calls at once fails when one is refused, and cancels
	// its probe. So the room grows until a whole request fits.
	if p.stop() && t.refusals > p.refusals {
		t.room++
	}
}

// stop takes p off the running probes, and reports whether it was among them.
func (p *probe) stop() bool {
	i := slices.Index(p.trial.running, p)
	if i >= 0 {
		p.trial.running = slices.Delete(p.trial.running, i, i+1)
	}
	return i >= 0
}
