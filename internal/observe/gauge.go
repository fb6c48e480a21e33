package observe

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/insight"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/scope"
)

// A Gauge sits on the output of one stage of a named pipeline, for one
// subscription. It passes every signal on as it is, on the same goroutine.
type Gauge struct {
	pipeline *observed
	below    *Gauge
	scope    *scope.Scope
	node     meta.Node
	stage    meta.Stage
	facts    insight.Facts
	shape    reflect.Type
	probes   []*insight.Probe // one for each monitor
	meter    insight.Meter
	onEnd    func(outcome error)

	queued  bool        // its elements wait in the stage below
	batches atomic.Bool // each of its elements takes all that it holds with it

	mu    sync.Mutex
	begun atomic.Bool
}

// observed is one subscription of a named pipeline.
type observed struct {
	*insight.Observers
	id     insight.Identity
	naming *meta.Mark
}

// NewGauge returns the gauge for n, or nil if it needs none, and the Scope to attach n in.
func NewGauge(n meta.Node, sc *scope.Scope, shape reflect.Type) (*Gauge, *scope.Scope) {
	below, values := gaugeOf(sc), context.Context(sc)
	var onEnd func(error)
	if below == nil {
		pipeline := pipelineOf(n, sc)
		if pipeline == nil {
			return nil, sc.WithNote(scope.Plain, &position{unnamed: n.Stage().Upstream})
		}
		below, values, onEnd = pipeline.join(sc)
	}
	g := &Gauge{pipeline: below.pipeline, below: below, node: meta.Unmarked(n), shape: shape, onEnd: onEnd}
	g.stage = g.node.Stage()
	role, index, visible := below.relate(n, g.stage)
	if !visible {
		return nil, sc
	}
	g.facts = factsOf(n, g.stage, sc.Scheduler(), g.pipeline.naming)
	g.facts.Role, g.facts.Position, g.facts.RunsOn = role, index, sc.Resolve(g.facts.RunsOn)
	for _, probe := range below.probes {
		g.probes = append(g.probes, probe.Input(g.facts))
	}
	if g.stage.Guard != "" {
		for _, probe := range g.probes {
			probe.GuardedBy(g.stage.Guard)
		}
	}
	if g.queued = below.queues(g); g.queued {
		below.meter.FollowQueue()
	}
	if g.stage.Buffer == 0 || g.stage.Concurrency > 0 && g.stage.Others == nil {
		g.meter.FollowQueue()
	}
	if role == insight.Inner && below.stage.Concurrency > 0 && below.stage.Others == nil {
		values, g.onEnd = below.traceCall(sc, elementOf(n))
	}
	g.scope = sc.WithNote(scope.Plain, &position{below: g})
	if values != context.Context(sc) {
		g.scope.SetValues(values)
	}
	return g, g.scope
}

func pipelineOf(n meta.Node, sc *scope.Scope) *observed {
	observers, here := sc.Observers(), sc.Note[position]()
	if observers == nil || here != nil && here.unnamed == n {
		return nil
	}
	id, naming := meta.Identify(n)
	if naming == nil {
		return nil
	}
	return &observed{observers, id, naming}
}

// join returns the gauge that stands for the consumer, the context for the
// stages, and what to do at the end.
func (o *observed) join(ctx context.Context) (*Gauge, context.Context, func(error)) {
	consumer, endTrace := &Gauge{pipeline: o}, func(error) {}
	if o.Tracer != nil {
		ctx, endTrace = o.Tracer.Subscription(ctx, o.id)
	}
	for _, monitor := range o.Monitors {
		consumer.probes = append(consumer.probes, monitor.Join(o.id))
	}
	return consumer, ctx, func(outcome error) {
		for i, monitor := range o.Monitors {
			monitor.Leave(consumer.probes[i])
		}
		endTrace(outcome)
	}
}

func elementOf(n meta.Node) any {
	if m := n.Stage().Mark; m != nil && m.Element != nil {
		return *m.Element
	}
	return nil
}

const (
	// mostOthers is how many further streams are told apart. More are summed, as inner ones are.
	mostOthers = 16
	// deepestWrapping is how many stages an operator may put around its upstream unseen.
	deepestWrapping = 4
)

// relate says what n, which is stage, is to g. It is not visible if it is g's
// own stage under a mark, or only part of how that stage is built.
func (g *Gauge) relate(n meta.Node, stage meta.Stage) (role insight.Role, index int, visible bool) {
	if g.node == nil {
		return insight.Upstream, 0, true
	}
	if m := n.Stage().Mark; m != nil && m.Element != nil && g.stage.Others == nil {
		return insight.Inner, 0, true
	}
	if role, index, declared := g.declares(n); declared {
		return role, index, true
	}
	ownPart := stage.Name == g.stage.Name && (stage.Upstream == nil || stage.Upstream == g.stage.Upstream)
	if ownPart || stage.Internal {
		return 0, 0, false
	}
	for depth := 0; depth < deepestWrapping && stage.Upstream != nil; depth++ {
		if _, _, declared := g.declares(stage.Upstream); declared {
			return 0, 0, false
		}
		stage = stage.Upstream.Stage()
	}
	return insight.Inner, 0, true
}

func (g *Gauge) declares(n meta.Node) (role insight.Role, index int, ok bool) {
	if n = meta.Unmarked(n); n == meta.Unmarked(g.stage.Upstream) {
		return insight.Upstream, 0, true
	}
	if len(g.stage.Others) > mostOthers {
		return 0, 0, false
	}
	index = slices.IndexFunc(g.stage.Others, func(other meta.Node) bool { return meta.Unmarked(other) == n })
	return insight.Other, index, index >= 0
}

// queues reports whether the elements of input can be followed through the
// buffer of g: they leave it one by one, or all together as a slice.
func (g *Gauge) queues(input *Gauge) bool {
	isUpstream := input.facts.Role == insight.Upstream
	switch {
	case g.stage.Buffer == 0:
		return false
	case g.stage.Concurrency > 0:
		return !isUpstream && (g.stage.Others == nil || strings.HasPrefix(g.stage.Name, "Merge"))
	case isUpstream && g.shape.Kind() == reflect.Slice && g.shape.Elem() == input.shape:
		g.batches.Store(true)
		return true
	}
	return isUpstream && g.shape == input.shape
}

func (g *Gauge) hold() {
	if g.stage.Buffer == meta.Collects {
		g.meter.Hold(millrace.Unbounded)
	} else {
		g.meter.Hold(int64(g.stage.Buffer))
	}
}

// Send notes that an element is being handed downstream.
func (g *Gauge) Send() {
	if g.batches.Load() {
		g.meter.Release(millrace.Unbounded)
	} else if g.stage.Buffer != 0 {
		g.meter.Release(1)
	}
	if g.queued {
		g.below.hold()
	}
	g.meter.Send()
}

// Sent notes that the downstream has dealt with it.
func (g *Gauge) Sent(taken bool) {
	if g.queued && !taken {
		g.below.meter.Release(1)
	}
	g.meter.Sent(taken)
}

// begin lists the subscription, once. It counts from its first Request, because
// a stage may attach an upstream long before it lets it run.
func (g *Gauge) begin() {
	if g.begun.Load() {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.begun.Load() {
		for _, probe := range g.probes {
			probe.Start(&g.meter)
		}
		g.begun.Store(true)
	}
}

// Requested notes demand.
func (g *Gauge) Requested(n int64) {
	g.meter.Request(n)
	g.begin()
}

// Ended notes the outcome.
func (g *Gauge) Ended(outcome error) {
	g.begin()
	for _, probe := range g.probes {
		probe.End(&g.meter, scope.IsFailure(outcome) && !g.scope.Echoes(outcome))
	}
	if g.onEnd != nil {
		g.onEnd(outcome)
	}
}
