// Package observe puts gauges between the stages of a named pipeline, and describes
// one that is not running.
package observe

import (
	"context"
	"slices"

	"github.com/millrace-go/millrace/internal/insight"
	"github.com/millrace-go/millrace/internal/pool"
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

// Hidden returns a Scope whose stages are not shown, because they are only parts of the stage of sc.
func Hidden(sc *scope.Scope) *scope.Scope {
	if !sc.Observed() {
		return sc
	}
	return sc.WithNote(scope.Plain, new(position))
}

// AwaitPermit tells observers that the Guard stage which sc belongs to must wait for its
// turn. The wait ends when its upstream starts.
func AwaitPermit(sc *scope.Scope) {
	if g := gaugeOf(sc); g != nil && g.facts.Guard != nil {
		g.Meter.AwaitPermit(true)
	}
}

// Suspect tells observers why the stage that sc belongs to may be stalled for good.
// An empty text withdraws that.
func Suspect(sc *scope.Scope, text string) {
	if g := gaugeOf(sc); g != nil {
		g.Meter.Suspect(text)
	}
}

// Scheduled returns a child of sc that promises target. A Gauge that is used again keeps it.
func Scheduled(sc *scope.Scope, target *pool.Target) *scope.Scope {
	g := gaugeOf(sc)
	own := g != nil && g.scope == sc && g.reuse.kept
	if own && g.scheduled.parent == sc && g.scheduled.target == target {
		return g.scheduled.child
	}
	child := sc.Child(scope.Plain)
	child.SetScheduler(target)
	if own {
		g.scheduled.parent, g.scheduled.child, g.scheduled.target = sc, child, target
	}
	return child
}
