package observe

import (
	"context"
	"errors"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/scope"
)

// InnerMark returns the mark for the stream that a stage made of element, or nil if it needs none.
func InnerMark[T any](sc *scope.Scope, element T) *meta.Mark {
	if !sc.Observed() || gaugeOf(sc) == nil {
		return nil
	}
	return &meta.Mark{Operator: "Inner", Element: new(any(element))}
}

// A Slot watches the inner Monos that a stage runs one after another. They need no
// [InnerMark], and share their gauges. Its zero value is ready.
type Slot struct {
	position position
	scopes   scope.NoteCache
}

// Scope returns the Scope to start the Mono of element in, in place of sc.
func (s *Slot) Scope[T any](sc *scope.Scope, element T) *scope.Scope {
	here := &s.position
	if here.below == nil {
		g := gaugeOf(sc)
		if g == nil || !g.Meter.MakesCalls {
			return sc
		}
		here.below, here.keeps, here.isSlot = g, true, true
	}
	if here.below.pipeline.Tracer != nil {
		here.element = element
	}
	return s.scopes.Child(sc, here)
}

var errUnwound = errors.New("millrace: a callback did not return")

// Calls returns the function that a stage of sc calls for each element.
func Calls[T, R any](sc *scope.Scope, fn func(context.Context, T) (R, error)) func(context.Context, T) (R, error) {
	g := gaugeOf(sc)
	if g == nil {
		return fn
	}
	g.Meter.CallFunctions()
	return func(ctx context.Context, element T) (result R, err error) {
		var endTrace func(error)
		if g.pipeline.Tracer != nil {
			ctx, endTrace = g.traceCall(ctx, element)
		}
		timed := g.timeCall(nil)
		err = errUnwound // which stays if fn panics
		defer func() {
			g.endCall(sc, timed, err)
			if endTrace != nil {
				endTrace(err)
			}
		}()
		return fn(ctx, element)
	}
}

func (g *Gauge) endCall(sc *scope.Scope, timed *timing, err error) {
	if timed != g.timing {
		timed.end(sc, err)
	}
	if err == nil {
		g.Meter.Result()
		return
	}
	g.Meter.NoResult()
	if !errors.Is(err, millrace.ErrSkip) && !sc.Ended() {
		g.inputFailed.Store(true)
		g.countRaised()
	}
}

// traceCall outlasts a Tracer that panics, for that runs a user's function on element.
func (g *Gauge) traceCall(ctx context.Context, element any) (traced context.Context, end func(error)) {
	traced, end = ctx, func(error) {}
	fault.Guard(func() { traced, end = g.pipeline.Tracer.Call(ctx, g.pipeline.id, g.facts, element) }, g.scope.Report)
	return traced, end
}
