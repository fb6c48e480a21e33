package observe

import (
	"sync"
	"time"

	"github.com/millrace-go/millrace/internal/insight"
	"github.com/millrace-go/millrace/internal/permit"
	"github.com/millrace-go/millrace/internal/scope"
)

// A timing measures one call of a concurrent stage. The call is waiting while any
// stage in it waits for a permit or a scheduler's slot, and running otherwise.
type timing struct {
	stage, call *Gauge  // call is nil for a function
	outer       *timing // of a call that this one is part of
	weight      int64
	began       time.Time

	mu      sync.Mutex
	waiters int
	since   time.Time // when waiters last changed
	waited  time.Duration
}

// timeCall returns the timing for a call of g that is starting. Unless that is picked to be
// timed, it is only part of whatever g is part of.
func (g *Gauge) timeCall(call *Gauge) *timing {
	weight := g.Meter.Sample()
	if weight == 0 {
		return g.timing
	}
	return &timing{stage: g, call: call, outer: g.timing, weight: weight, began: time.Now()}
}

func (g *Gauge) timeBegin() {
	if g.facts.Role == insight.Upstream && g.below.traits.waitsBefore {
		g.below.setWaiting(false)
	}
	if g.traits.waitsBefore {
		g.setWaiting(true)
	}
}

func (g *Gauge) timeEnd(outcome error) {
	g.setWaiting(false)
	if g.below.traits.waitsAfter && g.below.Meter.Single {
		g.below.setWaiting(true)
	}
	if g.timing.call == g {
		g.timing.end(g.scope, outcome)
	}
}

func (g *Gauge) setWaiting(waiting bool) {
	if g.waiting.Swap(waiting) == waiting {
		return
	}
	delta := -1
	if waiting {
		delta = 1
	}
	for t := g.timing; t != nil; t = t.outer {
		t.addWaiters(delta)
	}
}

func (t *timing) addWaiters(delta int) (waited time.Duration, now time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	now = time.Now()
	if t.waiters > 0 {
		t.waited += now.Sub(t.since)
	}
	t.waiters, t.since = t.waiters+delta, now
	return t.waited, now
}

// end leaves out a call that was cut short by a cancellation, since nobody waited for it.
func (t *timing) end(sc *scope.Scope, outcome error) {
	if outcome != nil && sc.Ended() && !permit.IsTimeout(sc.Interruption()) {
		return
	}
	waited, now := t.addWaiters(0)
	for _, probe := range t.stage.probes {
		probe.CountTimes(waited, now.Sub(t.began)-waited, t.weight)
	}
}
