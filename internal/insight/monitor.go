package insight

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/millrace-go/millrace/internal/pool"
)

// MaxPipelines is how many pipelines a Monitor tracks.
const MaxPipelines = 100

// Subscriber is the operator of the stage that stands for a pipeline's consumer.
const Subscriber = "Subscriber"

// A Monitor sums up subscriptions by pipeline. When it is full, a new pipeline
// replaces the one that has been idle longest. Its zero value is ready.
type Monitor struct {
	// OnEvict, if set before use, gets the last snapshot of a pipeline that has been replaced.
	OnEvict func(Pipeline)

	mu        sync.Mutex
	pipelines map[string]*pipeline
	clock     int64 // ticks at each subscription's start and end
	unlisted  int64
}

type pipeline struct {
	Identity
	consumer Probe
	stages   atomic.Int64 // more than MaxStages if some found no room

	serial, lastUsed int64 // by the Monitor's clock
	subscriptions    int
}

// A Pipeline is a snapshot of all the subscriptions with one Identity.
type Pipeline struct {
	Identity
	Serial    int64  // changes if the pipeline is forgotten and its totals start again
	Consumer  *Stage // the root of the stages
	Truncated bool   // it has more than MaxStages
}

// Join returns the Probe of a pipeline's consumer, or nil if every place is
// taken by a running pipeline. Call Leave when the subscription has ended.
func (m *Monitor) Join(id Identity) *Probe {
	consumer, evicted := m.join(id)
	if evicted != nil && m.OnEvict != nil {
		m.OnEvict(evicted.snapshot())
	}
	return consumer
}

func (m *Monitor) join(id Identity) (consumer *Probe, evicted *pipeline) {
	key := id.Key()
	m.mu.Lock()
	defer m.mu.Unlock()
	m.clock++
	p := m.pipelines[key]
	if p == nil {
		if len(m.pipelines) == MaxPipelines {
			if evicted = m.longestIdle(); evicted == nil {
				m.unlisted++
				return nil, nil
			}
			delete(m.pipelines, evicted.Key())
		}
		p = &pipeline{Identity: id, serial: m.clock}
		p.consumer.pipeline, p.consumer.facts.Operator = p, Subscriber
		if m.pipelines == nil {
			m.pipelines = map[string]*pipeline{}
		}
		m.pipelines[key] = p
	}
	p.subscriptions++
	return &p.consumer, evicted
}

// Leave undoes the Join that returned consumer.
func (m *Monitor) Leave(consumer *Probe) {
	if consumer == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.clock++
	consumer.pipeline.subscriptions--
	consumer.pipeline.lastUsed = m.clock
}

func (m *Monitor) longestIdle() (oldest *pipeline) {
	for _, p := range m.pipelines {
		if p.subscriptions == 0 && (oldest == nil || p.lastUsed < oldest.lastUsed) {
			oldest = p
		}
	}
	return oldest
}

// Snapshot returns the pipelines in order of name, and how many subscriptions
// there has been no room for.
func (m *Monitor) Snapshot() (pipelines []Pipeline, unlisted int64) {
	m.mu.Lock()
	tracked, unlisted := maps.Clone(m.pipelines), m.unlisted
	m.mu.Unlock()
	for _, key := range slices.Sorted(maps.Keys(tracked)) {
		pipelines = append(pipelines, tracked[key].snapshot())
	}
	return pipelines, unlisted
}

func (p *pipeline) snapshot() Pipeline {
	consumer := p.consumer.snapshot()
	for _, last := range consumer.Inputs {
		consumer.RunsOn = last.signalsOn()
		consumer.Started += last.Started
		consumer.Failed += last.Failed
		consumer.Emitted += last.Emitted
		consumer.Active += last.Active
	}
	return Pipeline{p.Identity, p.serial, consumer, p.stages.Load() > MaxStages}
}

// Guards returns those listed and then those that the pipelines go through, in order of
// name. Of two with one name, a listed one wins.
func Guards[G Guard](pipelines []Pipeline, listed []G) []G {
	found := map[string]G{}
	for _, p := range pipelines {
		for stage := range p.Consumer.All() {
			if guard, ok := stage.Guard.(G); ok {
				found[guard.String()] = guard
			}
		}
	}
	for _, guard := range listed {
		delete(found, guard.String())
	}
	return slices.Concat(listed, slices.SortedFunc(maps.Values(found), func(a, b G) int { return cmp.Compare(a.String(), b.String()) }))
}

// A Scheduler is one that keeps statistics.
type Scheduler interface{ Stats() pool.Stats }

// Schedulers returns the state of those listed and of those that the pipelines
// run on, in order of name. Of two with one name, a listed one wins.
func Schedulers(pipelines []Pipeline, listed []Scheduler) []pool.Stats {
	byName := map[string]pool.Stats{}
	for _, p := range pipelines {
		for stage := range p.Consumer.All() {
			if stats, known := stage.SchedulerStats(); known {
				byName[stats.Name] = stats
			}
		}
	}
	for _, scheduler := range listed {
		stats := scheduler.Stats()
		byName[stats.Name] = stats
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b pool.Stats) int { return cmp.Compare(a.Name, b.Name) })
}
