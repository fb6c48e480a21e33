package operators

import (
	"context"
	"math"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/observe"
	"github.com/millrace-go/millrace/internal/rule"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/single"
	"github.com/millrace-go/millrace/internal/stages"
	"github.com/millrace-go/millrace/internal/stream"
)

// FlatMap runs the stream of each element, up to concurrency at a time, and sends
// their elements as they come. It takes [Prefetch] and [DelayErrors].
func FlatMap[T, R any, P millrace.Publisher[R]](src millrace.Publisher[T], fn func(T) P, concurrency int, options ...Option) millrace.Publisher[R] {
	return flatMap(meta.Stage{Name: "FlatMap", Concurrency: concurrency}, src, fn, false, options)
}

// FlatMapSequential is [FlatMap] that sends the streams in the order of their elements.
func FlatMapSequential[T, R any, P millrace.Publisher[R]](src millrace.Publisher[T], fn func(T) P, concurrency int, options ...Option) millrace.Publisher[R] {
	return flatMap(meta.Stage{Name: "FlatMapSequential", Concurrency: concurrency}, src, fn, true, options)
}

// Merge runs all the sources at once, and sends their elements as they come. It
// takes [Prefetch] and [DelayErrors].
func Merge[T any](sources []millrace.Publisher[T], options ...Option) millrace.Publisher[T] {
	return merge("Merge", sources, false, options)
}

func merge[T any](name string, sources []millrace.Publisher[T], ordered bool, options []Option) millrace.Publisher[T] {
	plans, nodes := plansOf(sources)
	stage := meta.Stage{Name: name, Others: nodes, Concurrency: max(1, len(plans))}
	return flatMap(stage, stages.Slice(name, plans), stream.OffloadIfBlocking[T], ordered, options)
}

func plansOf[T any](sources []millrace.Publisher[T]) ([]*stream.Plan[T], []meta.Node) {
	plans, nodes := make([]*stream.Plan[T], len(sources)), make([]meta.Node, len(sources))
	for i, source := range sources {
		plans[i] = stream.PlanOf(source)
		nodes[i] = plans[i]
	}
	return plans, nodes
}

func flatMap[T, R any, P millrace.Publisher[R]](stage meta.Stage, src millrace.Publisher[T], fn func(T) P, ordered bool, options []Option) millrace.Publisher[R] {
	prefetch := innerPrefetch
	if stage.Others != nil { // a merge has few inners, and long ones
		prefetch = hopPrefetch
	}
	args := fault.Check(stage.Name).Given("fn", fn != nil).AtLeast("concurrency", stage.Concurrency, 1)
	s, err := rule.Configure(args, prefetch, options, "Prefetch", "DelayErrors")
	if err != nil {
		return Error[R](err)
	}
	stage.Buffer = int(min(stream.Times(int64(stage.Concurrency), int64(s.Prefetch)), math.MaxInt))
	return flatten(stage, stream.PlanOf(src), flattening{Settings: s, ordered: ordered, usesUp: stage.Others == nil}, func(f *flattener[T, R]) func() { return f.opening(fn) })
}

// opening returns the start function of a FlatMap.
func (f *flattener[T, R]) opening[P millrace.Publisher[R]](fn func(T) P) (start func()) {
	sc, isMono := f.m.Scope(), stream.IsMono[P]()
	if isMono {
		sc.ShareGoroutines()
	}
	return func() {
		element := f.outer.Peek() // it stays in the inlet, to be discarded, if fn panics
		inner := fn(element)
		f.outer.Skip()
		var node *single.Node[R]
		if isMono {
			node = single.Of[R](inner)
		} else if plan := stream.PlanOf[R](inner); stream.NodeOf(plan) != nil {
			node = stream.NodeOf(plan)
		} else {
			f.runFlux(stream.Marked(plan, observe.InnerMark(sc, element)))
			return
		}
		f.runMono(element, node)
	}
}

// MapAsync calls fn for up to concurrency elements at a time, on goroutines of
// its own, and sends the results in order. It takes [DelayErrors].
func MapAsync[T, R any](src millrace.Publisher[T], fn func(context.Context, T) (R, error), concurrency int, options ...Option) millrace.Publisher[R] {
	return mapAsync("MapAsync", src, fn, concurrency, true, options)
}

// MapAsyncUnordered is [MapAsync] that sends each result as soon as it is there.
func MapAsyncUnordered[T, R any](src millrace.Publisher[T], fn func(context.Context, T) (R, error), concurrency int, options ...Option) millrace.Publisher[R] {
	return mapAsync("MapAsyncUnordered", src, fn, concurrency, false, options)
}

func mapAsync[T, R any](name string, src millrace.Publisher[T], fn func(context.Context, T) (R, error), concurrency int, ordered bool, options []Option) millrace.Publisher[R] {
	s, err := rule.Configure(fault.Check(name).Given("fn", fn != nil).AtLeast("concurrency", concurrency, 1), 1, options, "DelayErrors")
	if err != nil {
		return Error[R](err)
	}
	stage := meta.Stage{Name: name, Concurrency: concurrency, Buffer: concurrency, Keeps: meta.Patient}
	return flatten(stage, stream.PlanOf(src), flattening{Settings: s, ordered: ordered}, func(f *flattener[T, R]) func() {
		sc := f.m.Scope()
		fn := callsOf(sc, fn)
		return func() {
			s := f.acquireCall()
			if s.caller == nil {
				s.caller = new(single.Caller[T, R])
			}
			s.call.Run(s.caller.Start(f.slotScope(s, sc), fn, f.outer.Take(), &s.call))
		}
	})
}

// callsOf prepares a stage of sc to call fn on goroutines.
func callsOf[T, R any](sc *scope.Scope, fn func(context.Context, T) (R, error)) func(context.Context, T) (R, error) {
	sc.ShareGoroutines()
	if sc.Observed() {
		return observe.Calls(sc, fn)
	}
	return fn
}
