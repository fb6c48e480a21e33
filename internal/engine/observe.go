package engine

import (
	"context"
	"reflect"
	"slices"

	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/insight"
)

// Observed reports whether somebody watches the stages of s. They then take no
// short cut that would hide a stage or a queue.
func (s *Scope) Observed() bool { return s.hooks.settings.watch != nil || s.hooks.watch != nil }

// A Tracer follows the subscriptions of named pipelines. Each method returns ctx
// with further values, and a function to call once with the outcome.
type Tracer interface {
	Subscription(ctx context.Context, pipeline insight.Identity) (context.Context, func(outcome error))
	// Call is for one call or inner stream of a stage. Element is nil if it is not known.
	Call(ctx context.Context, pipeline insight.Identity, stage insight.Facts, element any) (context.Context, func(outcome error))
}

// watch says, in Settings, who observes; and in hooks, where a Scope stands.
type watch struct {
	monitors []*insight.Monitor
	tracer   Tracer

	below   *gauge // the stage that the Scope belongs to; nil outside a named pipeline
	unnamed Node   // a stream that is known to have no name
}

// Observe returns a context whose named subscriptions report to monitor as well,
// and to tracer, unless it is nil, in place of any other.
func Observe(ctx context.Context, monitor *insight.Monitor, tracer Tracer) context.Context {
	return Configure(ctx, func(s *Settings) {
		var w watch
		if s.watch != nil {
			w = *s.watch
		}
		if !slices.Contains(w.monitors, monitor) {
			w.monitors = append(slices.Clip(w.monitors), monitor)
		}
		if tracer != nil {
			w.tracer = tracer
		}
		s.watch = &w
	})
}

func (s *Scope) watching(w *watch) *Scope { return s.withHooks(func(h *hooks) { h.watch = w }) }

// gauge returns the stage of a named pipeline that s belongs to, or nil.
func (s *Scope) gauge() *gauge {
	if s.hooks.watch == nil {
		return nil
	}
	return s.hooks.watch.below
}

// attachObserved is Attach for an Observed scope.
func attachObserved[T any](p *Plan[T], scope *Scope, down Sink[T]) Subscription {
	g, scope := newGauge(p, scope, reflect.TypeFor[T]())
	if g == nil {
		return p.op.attach(scope, down)
	}
	next := down.Next
	g.down = down.Ender
	g.up = p.op.attach(scope, Sink[T]{func(v T) bool {
		g.send()
		taken := next(v)
		g.sent(taken)
		return taken
	}, g})
	return g
}

// ObserveInner returns the stream that a stage of an Observed scope made of element.
func ObserveInner[T, R any](scope *Scope, element T, inner *Plan[R]) *Plan[R] {
	if scope.gauge() == nil {
		return inner
	}
	return marked(inner, mark{operator: "Inner", element: new(any(element))})
}

// ObserveCalls returns the function that a stage of an Observed scope calls for each element.
func ObserveCalls[T, R any](scope *Scope, fn func(context.Context, T) (R, error)) func(context.Context, T) (R, error) {
	g := scope.gauge()
	if g == nil {
		return fn
	}
	return func(ctx context.Context, element T) (result R, err error) {
		ctx, end := g.traceCall(ctx, element)
		g.meter.Calling(1)
		err = errUnwound // which stays if fn panics
		defer func() {
			if g.meter.Calling(-1); err == nil {
				g.hold()
			}
			end(err)
		}()
		return fn(ctx, element)
	}
}

// traceCall outlasts a Tracer that panics, for that runs a user's function on element.
func (g *gauge) traceCall(ctx context.Context, element any) (traced context.Context, end func(error)) {
	traced, end = ctx, func(error) {}
	if tracer := g.pipeline.tracer; tracer != nil {
		fault.Guard(func() { traced, end = tracer.Call(ctx, g.pipeline.id, g.facts, element) }, g.scope.Report)
	}
	return traced, end
}
