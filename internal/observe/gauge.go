package observe

import (
	"context"
	"errors"
	"reflect"
	"sync"
	"sync/atomic"

	"github.com/millrace-go/millrace/internal/insight"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/pool"
	"github.com/millrace-go/millrace/internal/scope"
)

// A Gauge sits on the output of one stage of a named pipeline. It is told of every
// signal, on the goroutine that sends it.
type Gauge struct {
	// Meter may be told of elements directly, unless the Gauge [Gauge.Queues].
	Meter insight.Meter
	// Cont is where a Mono keeps its continuation, to use it again with the Gauge.
	Cont any

	pipeline  *pipeline
	below     *Gauge // nil for the consumer
	placement placement
	scheduler *pool.Target // the stage's own
	facts     insight.Facts
	probes    []*insight.Probe // one for each monitor
	element   reflect.Type
	traits    traits
	batches   atomic.Bool // each of its elements takes all that it holds with it

	above     position
	scopes    scope.NoteCache
	scheduled struct {
		parent, child *scope.Scope
		target        *pool.Target
	}
	listed sync.Once
	reuse  reuse

	// These are of one run.
	node, upstream meta.Node
	others         []meta.Node
	scope          *scope.Scope
	onEnd          func(outcome error)
	timing         *timing // of the nearest call that is being timed
	waiting        atomic.Bool
	inputFailed    atomic.Bool
}

type traits struct {
	queued      bool // its elements wait in the stage below
	releases    bool // they come out of its own buffer
	isCall      bool // it ends one call of a concurrent stage
	waitsBefore bool // for a permit or a slot, before its upstream starts
	waitsAfter  bool // for a slot, when its upstream has ended
}

// NewGauge returns the Gauge for a run of n, which sends elements of the given type, and
// the Scope to run n in. The Gauge is nil if n needs none. The caller fills in the
// Stage of d, and passes n's Facts, because asking through the interface costs more.
func NewGauge(n meta.Node, d *Description, known meta.Facts, sc *scope.Scope, element reflect.Type) (*Gauge, *scope.Scope) {
	here := sc.Note[position]()
	if here == nil || here.below == nil {
		return join(n, d, sc, here, element)
	}
	d.node, d.known, d.requester = n, known, sc.Scheduler()
	upstream := d.Upstream
	if d.Mark != nil {
		d.unmark(here.below.pipeline.naming)
	}
	if !here.relate(d) {
		return nil, sc
	}
	d.endsChain = d.role != insight.Upstream || here.below.below == nil
	g := here.reuse(d)
	if g == nil {
		// A Mono's hop that was refused or cancelled starts its upstream only to discard what that holds.
		if here.below.facts.Hop && d.requester == nil && sc.Ended() {
			return nil, sc.WithNote(scope.Plain, &position{unnamed: upstream})
		}
		g = here.below.newInput(d, sc, element)
		here.keep(g, d)
	}
	if !g.traits.isCall || g.pipeline.Tracer == nil {
		g.remember(d.node, d.Upstream, d.Others, g.scopes.Child(sc, &g.above))
		return g, g.scope
	}
	values, end := here.below.traceCall(sc, here.takeElement(d))
	above := sc.WithNote(scope.Plain, &g.above)
	above.SetValues(values)
	g.remember(d.node, d.Upstream, d.Others, above)
	g.onEnd = end
	return g, above
}

// remember sets the fields of one run. Like forget, it writes only those that change.
func (g *Gauge) remember(n, upstream meta.Node, others []meta.Node, sc *scope.Scope) {
	g.node = n
	if upstream != nil {
		g.upstream = upstream
	}
	if g.scope != sc {
		g.scope = sc
	}
	timing := g.below.timing
	if g.traits.isCall {
		timing = g.below.timeCall(g)
	}
	if others != nil || timing != nil {
		g.others, g.timing = others, timing
	}
}

func (g *Gauge) newInput(d *Description, sc *scope.Scope, element reflect.Type) *Gauge {
	input := &Gauge{pipeline: g.pipeline, below: g, placement: d.placement, scheduler: d.Scheduler, facts: d.facts(), element: element}
	input.above.below, input.facts.RunsOn = input, sc.Resolve(input.facts.RunsOn)
	input.probes = make([]*insight.Probe, len(g.probes))
	for i, probe := range g.probes {
		input.probes[i] = probe.Input(input.facts)
	}
	facts := &input.facts
	input.Meter.MakesCalls = facts.Concurrency > 0 && d.Others == nil
	input.traits = traits{
		releases:    facts.Buffer != 0 && !input.Meter.MakesCalls,
		queued:      g.follows(input),
		isCall:      facts.Role == insight.Inner && g.Meter.MakesCalls,
		waitsBefore: facts.Guard != nil || facts.Hop && facts.Buffer == 0 && facts.Concurrency == 0,
		waitsAfter:  facts.Hop && facts.Buffer == 1,
	}
	if input.traits.queued {
		g.Meter.FollowQueue()
	}
	if facts.Buffer == 0 || input.Meter.MakesCalls {
		input.Meter.FollowQueue()
	}
	if d.flow != nil {
		input.Meter.FollowLag(d.flow.Lag)
		d.flow.OnConsumerFailure(g.pipeline.consumer.countRaised)
	}
	return input
}

// Requested notes a Flux's demand. The stream counts from its first Request, because
// a stage may attach an upstream long before it lets it run.
func (g *Gauge) Requested(n int64) {
	g.Meter.Request(n)
	g.listed.Do(g.list)
}

// Started notes that a Mono has started.
func (g *Gauge) Started() {
	if g.Meter.Single {
		g.begin()
		return
	}
	g.Meter.Single = true
	g.above.keeps = g.reuse.kept
	g.listed.Do(g.list)
}

func (g *Gauge) list() {
	for _, probe := range g.probes {
		probe.Add(&g.Meter)
	}
	g.begin()
}

func (g *Gauge) begin() {
	g.Meter.Begin()
	g.below.Meter.AwaitPermit(false)
	if g.timing != nil {
		g.timeBegin()
	}
}

// Ended notes the outcome. The Gauge may serve another run as soon as it returns.
func (g *Gauge) Ended(outcome error) {
	if !g.Meter.Single { // a Flux may end with no Request
		g.listed.Do(g.list)
	}
	g.Meter.End()
	if g.timing != nil {
		g.timeEnd(outcome)
	}
	if outcome != nil {
		g.noteFailure(outcome)
	}
	onEnd := g.onEnd
	g.release(outcome)
	if onEnd != nil {
		onEnd(outcome)
	}
}

// noteFailure leaves out a stage that had been stopped, whatever it made of that. A
// subscription that runs past its context's deadline has failed, though no stage has.
func (g *Gauge) noteFailure(outcome error) {
	failed := scope.IsFailure(outcome) && !g.scope.Ended()
	overdue := g.below.below == nil && errors.Is(g.scope.Err(), context.DeadlineExceeded)
	if !failed && !overdue {
		return
	}
	// A fallback that is only an error passes on the one that it was given.
	raised := failed && (!g.facts.IsError() || !g.isFallback()) && !g.inputFailed.Load()
	g.below.inputFailed.Store(true)
	for _, probe := range g.probes {
		probe.CountFailure()
		if raised {
			probe.CountRaised()
		}
	}
}

// isFallback reports whether g stands in for a stream that has failed, perhaps through a Defer.
func (g *Gauge) isFallback() bool {
	return g.facts.Role == insight.Inner && !g.traits.isCall && (g.below.inputFailed.Load() || g.below.isFallback())
}
