package insight

import (
	"cmp"
	"slices"
	"sync"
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
	guard  string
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
		old.Position == facts.Position && old.Scheduler() == facts.Scheduler()
	if same {
		p.facts = facts
	}
	return same
}

// GuardedBy notes whose permits the stage takes.
func (p *Probe) GuardedBy(name string) {
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.guard = name
}

// Start makes m part of the stage's load.
func (p *Probe) Start(m *Meter) {
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.live[m] = struct{}{}
	p.past.Started++
}

// End keeps the totals of m, which was started, and forgets it.
func (p *Probe) End(m *Meter, failed bool) {
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.live, m)
	p.past.Emitted += m.sent.Load()
	if failed {
		p.past.Failed++
	}
}

func (p *Probe) snapshot() *Stage {
	p.mu.Lock()
	stage, inputs := &Stage{ID: p.id, Facts: p.facts, Guard: p.guard, Load: p.past}, p.inputs
	for m := range p.live {
		m.addTo(&stage.Load)
	}
	p.mu.Unlock()
	stage.Raised = stage.Failed
	for _, input := range inputs {
		above := input.snapshot()
		stage.Inputs, stage.Raised = append(stage.Inputs, above), max(0, stage.Raised-above.Failed)
	}
	slices.SortStableFunc(stage.Inputs, func(a, b *Stage) int {
		return cmp.Or(cmp.Compare(a.Role, b.Role), cmp.Compare(a.Position, b.Position))
	})
	return stage
}
