// Package observe puts gauges between the stages of a named pipeline, and describes
// one that is not running.
package observe

import (
	"context"
	"errors"
	"slices"

	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/insight"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/scope"
)

// With returns a context whose named subscriptions report to monitor as well,
// and to tracer, unless it is nil, in place of any other.
func With(ctx context.Context, monitor *insight.Monitor, tracer insight.Tracer) context.Context {
	return scope.Configure(ctx, func(s *scope.Settings) {
		var all insight.Observers
		if s.Observers != nil {
			all = *s.Observers
		}
		if !slices.Contains(all.Monitors, monitor) {
			all.Monitors = append(slices.Clip(all.Monitors), monitor)
		}
		if tracer != nil {
			all.Tracer = tracer
		}
		s.Observers = &all
	})
}

// A position is the note that says where a Scope stands.
type position struct {
	below   *Gauge    // the stage that the Scope belongs to; nil outside a named pipeline
	unnamed meta.Node // a stream that is known to have no name
}

// gaugeOf returns the stage of a named pipeline that sc belongs to, or nil.
func gaugeOf(sc *scope.Scope) *Gauge {
	if here := sc.Note[position](); here != nil {
		return here.below
	}
	return nil
}

// InnerMark returns the mark for the stream that a stage made of element, or nil if it needs none.
func InnerMark[T any](sc *scope.Scope, element T) *meta.Mark {
	if !sc.Observed() || gaugeOf(sc) == nil {
		return nil
	}
	return &meta.Mark{Operator: "Inner", Element: new(any(element))}
}

var errUnwound = errors.New("millrace: a callback did not return")

// Calls returns the function that a stage of sc calls for each element.
func Calls[T, R any](sc *scope.Scope, fn func(context.Context, T) (R, error)) func(context.Context, T) (R, error) {
	g := gaugeOf(sc)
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
func (g *Gauge) traceCall(ctx context.Context, element any) (traced context.Context, end func(error)) {
	traced, end = ctx, func(error) {}
	if tracer := g.pipeline.Tracer; tracer != nil {
		fault.Guard(func() { traced, end = tracer.Call(ctx, g.pipeline.id, g.facts, element) }, g.scope.Report)
	}
	return traced, end
}
