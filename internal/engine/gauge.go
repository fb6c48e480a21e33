package engine

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/insight"
)

// A gauge sits on the output of one stage of a named pipeline, for one
// subscription. It passes every signal on as it is, on the same goroutine.
type gauge struct {
	pipeline *observed
	below    *gauge
	scope    *Scope
	node     Node
	stage    Stage
	facts    insight.Facts
	shape    reflect.Type
	probes   []*insight.Probe // one for each monitor
	meter    insight.Meter
	up       Subscription
	down     Ender
	onEnd    func(outcome error)

	queued  bool        // its elements wait in the stage below
	batches atomic.Bool // each of its elements takes all that it holds with it

	mu    sync.Mutex
	begun atomic.Bool
}

// observed is one subscription of a named pipeline.
type observed struct {
	*watch
	id     insight.Identity
	naming *mark
}

// newGauge returns the gauge for n, or nil if it needs none, and the Scope to attach n in.
func newGauge(n Node, scope *Scope, shape reflect.Type) (*gauge, *Scope) {
	below, values := scope.gauge(), context.Context(scope)
	var onEnd func(error)
	if below == nil {
		pipeline := pipelineOf(n, scope)
		if pipeline == nil {
			return nil, scope.watching(&watch{unnamed: n.Stage().Upstream})
		}
		below, values, onEnd = pipeline.join(scope)
	}
	g := &gauge{pipeline: below.pipeline, below: below, node: unmarked(n), shape: shape, onEnd: onEnd}
	g.stage = g.node.Stage()
	role, position, visible := below.relate(n, g.stage)
	if !visible {
		return nil, scope
	}
	g.facts = factsOf(n, g.stage, scope.home, g.pipeline.naming)
	g.facts.Role, g.facts.Position, g.facts.RunsOn = role, position, scope.resolve(g.facts.RunsOn)
	for _, probe := range below.probes {
		g.probes = append(g.probes, probe.Input(g.facts))
	}
	if g.queued = below.queues(g); g.queued {
		below.meter.FollowQueue()
	}
	if g.stage.Buffer == 0 || g.stage.Concurrency > 0 && g.stage.Others == nil {
		g.meter.FollowQueue()
	}
	if role == insight.Inner && below.stage.Concurrency > 0 && below.stage.Others == nil {
		values, g.onEnd = below.traceCall(scope, elementOf(n))
	}
	g.scope = scope.watching(&watch{below: g})
	g.scope.parent = values
	return g, g.scope
}

func pipelineOf(n Node, scope *Scope) *observed {
	observers, here := scope.hooks.settings.watch, scope.hooks.watch
	if observers == nil || here != nil && here.unnamed == n {
		return nil
	}
	id, naming := identify(n)
	if naming == nil {
		return nil
	}
	return &observed{observers, id, naming}
}

// join returns the gauge that stands for the consumer, the context for the
// stages, and what to do at the end.
func (o *observed) join(ctx context.Context) (*gauge, context.Context, func(error)) {
	consumer, endTrace := &gauge{pipeline: o}, func(error) {}
	if o.tracer != nil {
		ctx, endTrace = o.tracer.Subscription(ctx, o.id)
	}
	for _, monitor := range o.monitors {
		consumer.probes = append(consumer.probes, monitor.Join(o.id))
	}
	return consumer, ctx, func(outcome error) {
		for i, monitor := range o.monitors {
			monitor.Leave(consumer.probes[i])
		}
		endTrace(outcome)
	}
}

func elementOf(n Node) any {
	if m := markOf(n); m != nil && m.element != nil {
		return *m.element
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
func (g *gauge) relate(n Node, stage Stage) (role insight.Role, position int, visible bool) {
	if g.node == nil {
		return insight.Upstream, 0, true
	}
	if m := markOf(n); m != nil && m.element != nil && g.stage.Others == nil {
		return insight.Inner, 0, true
	}
	if role, position, declared := g.declares(n); declared {
		return role, position, true
	}
	if name, ok := strings.CutPrefix(stage.Name, "Guard "); ok {
		for _, probe := range g.probes {
			probe.GuardedBy(name)
		}
		return 0, 0, false
	}
	ownPart := stage.Name == g.stage.Name && (stage.Upstream == nil || stage.Upstream == g.stage.Upstream)
	if ownPart || stage.Name == "Lease" || stage.Name == "Context" {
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

func (g *gauge) declares(n Node) (role insight.Role, position int, ok bool) {
	if n = unmarked(n); n == unmarked(g.stage.Upstream) {
		return insight.Upstream, 0, true
	}
	if len(g.stage.Others) > mostOthers {
		return 0, 0, false
	}
	position = slices.IndexFunc(g.stage.Others, func(other Node) bool { return unmarked(other) == n })
	return insight.Other, position, position >= 0
}

// queues reports whether the elements of input can be followed through the
// buffer of g: they leave it one by one, or all together as a slice.
func (g *gauge) queues(input *gauge) bool {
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

func (g *gauge) hold() {
	if g.stage.Buffer == Collects {
		g.meter.Hold(millrace.Unbounded)
	} else {
		g.meter.Hold(int64(g.stage.Buffer))
	}
}

func (g *gauge) send() {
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

func (g *gauge) sent(taken bool) {
	if g.queued && !taken {
		g.below.meter.Release(1)
	}
	g.meter.Sent(taken)
}

// begin lists the subscription, once. It counts from its first Request, because
// a stage may attach an upstream long before it lets it run.
func (g *gauge) begin() {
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

func (g *gauge) Request(n int64) {
	g.meter.Request(n)
	g.begin()
	g.up.Request(n)
}

func (g *gauge) Cancel() { g.up.Cancel() }

func (g *gauge) End(outcome error) {
	g.begin()
	for _, probe := range g.probes {
		probe.End(&g.meter, IsFailure(outcome) && !echoes(g.scope, outcome))
	}
	if g.onEnd != nil {
		g.onEnd(outcome)
	}
	g.down.End(outcome)
}
