package insight

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"
)

// MaxStages is how many stages of one pipeline are tracked.
const MaxStages = 200

// A Probe stands for one stage in all the subscriptions of a pipeline. A nil
// Probe is a stage that there was no room for, and ignores every call.
type Probe struct {
	pipeline *pipeline
	id       int

	mu     sync.Mutex
	facts  Facts // of the latest subscription
	inputs []*Probe
	live   map[*Meter]struct{}
	past   Load // the totals that no live Meter has
}

// Input returns the Probe of a stage that feeds p.
func (p *Probe) Input(facts Facts) *Probe {
	if p == nil {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, input := range p.inputs {
		if input.adopt(facts) {
			return input
		}
	}
	id := p.pipeline.stages.Add(1)
	if id > MaxStages {
		return nil
	}
	input := &Probe{pipeline: p.pipeline, id: int(id), facts: facts, live: map[*Meter]struct{}{}}
	p.inputs = append(p.inputs, input)
	return input
}

// adopt takes on facts if they are of the same stage, whose figures may differ
// from one subscription to the next.
func (p *Probe) adopt(facts Facts) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	old := &p.facts
	same := old.Operator == facts.Operator && old.Label == facts.Label && old.Role == facts.Role &&
		old.Position == facts.Position && old.Scheduler() == facts.Scheduler() && old.GuardName() == facts.GuardName() &&
		slices.Equal(old.GuardsAbove, facts.GuardsAbove)
	if same {
		p.facts = facts
	}
	return same
}

func (p *Probe) change(edit func()) {
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	edit()
}

// Add makes m part of the stage's load.
func (p *Probe) Add(m *Meter) { p.change(func() { p.live[m] = struct{}{} }) }

// Remove keeps the totals of m, which was added and counts no more, and forgets it.
func (p *Probe) Remove(m *Meter) {
	p.change(func() {
		delete(p.live, m)
		m.addTotalsTo(&p.past)
	})
}

// CountFailure notes a subscription that failed.
func (p *Probe) CountFailure() { p.change(func() { p.past.Failed++ }) }

// CountRaised notes an error that arose in the stage.
func (p *Probe) CountRaised() { p.change(func() { p.past.Raised++ }) }

// CountTimes notes the times of a call, which stands for weight calls.
func (p *Probe) CountTimes(waiting, running time.Duration, weight int64) {
	p.change(func() {
		if p.past.Waiting == nil {
			p.past.Waiting, p.past.Running = Times{}, Times{}
		}
		p.past.Waiting.add(waiting, weight)
		p.past.Running.add(running, weight)
	})
}

func (p *Probe) snapshot() *Stage {
	var lags []func() int
	p.mu.Lock()
	stage, inputs := &Stage{ID: p.id, Facts: p.facts, Load: p.past}, p.inputs
	stage.Waiting, stage.Running = maps.Clone(p.past.Waiting), maps.Clone(p.past.Running)
	for m := range p.live {
		m.addTo(&stage.Load)
		if lag := m.lag.Load(); lag != nil {
			lags = append(lags, *lag)
		}
	}
	p.mu.Unlock()
	for _, lag := range lags { // outside the lock, for each takes one of its own
		stage.Lag, stage.IsFlow = stage.Lag+int64(lag()), true
	}
	for _, input := range inputs {
		stage.Inputs = append(stage.Inputs, input.snapshot())
	}
	slices.SortStableFunc(stage.Inputs, func(a, b *Stage) int {
		return cmp.Or(cmp.Compare(a.Role, b.Role), cmp.Compare(a.Position, b.Position))
	})
	return stage
}
