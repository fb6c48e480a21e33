package observe

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/millrace-go/millrace/internal/insight"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/pool"
	"github.com/millrace-go/millrace/internal/scope"
)

// The inner Monos of one slot mostly have the same stages, so their gauges are kept, and
// stay on their probes. A run then allocates nothing and takes no lock.
//
// Invariants:
//   - Only a Mono that has ended well leaves its Gauge for another run. After a failure,
//     a stage that was given up on may still be reading it.
//   - A kept Gauge is retired once: by its own run, or by the Gauge below if it is idle then.
type reuse struct {
	kept  bool
	state atomic.Uint32

	mu      sync.Mutex
	inputs  map[*Gauge]struct{} // those that are kept
	retired bool
}

// The states of a Gauge that is kept.
const (
	busy = iota
	idle
	dismissed // it serves no further run
)

// mostKept is how many kinds of stage one position keeps a Gauge for.
const mostKept = 16

// reuse returns a Gauge that has served the same kind of stage here, or nil.
func (p *position) reuse(d *Description) *Gauge {
	for _, g := range p.kept {
		if d.fits(g) && g.claim() {
			p.noteLast(g, d)
			return g
		}
	}
	return nil
}

func (g *Gauge) claim() bool {
	claimed := g.reuse.state.CompareAndSwap(idle, busy)
	if claimed && g.inputFailed.Load() {
		g.inputFailed.Store(false)
	}
	return claimed
}

// noteLast offers g to LastGauge, if what that compares is all that tells its stage from others.
func (p *position) noteLast(g *Gauge, d *Description) {
	if d.label == "" && !d.known.Is(meta.Guarded) && g.pipeline.Tracer == nil && (p.isSlot || d.role == insight.Upstream) {
		p.last = g
	}
}

// LastGauge is NewGauge for a Mono that is like the one that ran here last, as most are. For any
// other it returns nil.
func LastGauge(n meta.Node, name string, upstream meta.Node, scheduler *pool.Target, known meta.Facts, sc *scope.Scope) (*Gauge, *scope.Scope) {
	here := sc.Note[position]()
	if here == nil || here.last == nil {
		return nil, nil
	}
	g := here.last
	if known != g.placement.known || scheduler != g.scheduler || sc.Scheduler() != g.placement.requester || name != g.facts.Operator ||
		!here.isSlot && n != here.below.upstream || !g.claim() {
		return nil, nil
	}
	g.remember(n, upstream, nil, g.scopes.Child(sc, &g.above))
	return g, g.scope
}

// keep remembers a new Gauge, if it can be used again. That of a zip or a hedge cannot:
// the stage may end while it is starting one of its runs.
func (p *position) keep(g *Gauge, d *Description) {
	if !p.keeps || d.adapted || d.Concurrency > 1 || d.Overlaps {
		return
	}
	p.kept = slices.DeleteFunc(p.kept, func(old *Gauge) bool { return old.reuse.state.Load() == dismissed })
	if len(p.kept) == mostKept {
		p.kept[0].dismiss()
		p.kept = slices.Delete(p.kept, 0, 1)
	}
	owner := &p.below.reuse
	owner.mu.Lock()
	defer owner.mu.Unlock()
	if owner.retired {
		return
	}
	if owner.inputs == nil {
		owner.inputs = map[*Gauge]struct{}{}
	}
	g.reuse.kept, owner.inputs[g], p.kept = true, struct{}{}, append(p.kept, g)
}

// release ends a run.
func (g *Gauge) release(outcome error) {
	if g.reuse.kept && outcome == nil {
		g.forget()
		if g.reuse.state.CompareAndSwap(busy, idle) {
			return
		}
	}
	g.reuse.state.Store(dismissed)
	g.retire()
}

// forget drops what a run has left. Writing a pointer is dear while the collector runs, so
// it writes only those that are set.
func (g *Gauge) forget() {
	g.node = nil
	if g.upstream != nil {
		g.upstream = nil
	}
	if g.others != nil || g.onEnd != nil || g.timing != nil {
		g.others, g.onEnd, g.timing = nil, nil, nil
	}
}

func (g *Gauge) dismiss() {
	if g.reuse.state.Swap(dismissed) == idle {
		g.retire()
	}
}

func (g *Gauge) retire() {
	for _, probe := range g.probes {
		probe.Remove(&g.Meter)
	}
	if owner := &g.below.reuse; g.reuse.kept {
		owner.mu.Lock()
		delete(owner.inputs, g)
		owner.mu.Unlock()
	}
	g.reuse.mu.Lock()
	inputs := g.reuse.inputs
	g.reuse.inputs, g.reuse.retired = nil, true
	g.reuse.mu.Unlock()
	for input := range inputs {
		input.dismiss()
	}
}
