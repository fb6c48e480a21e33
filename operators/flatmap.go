package operators

import (
	"context"
	"math"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/engine"
	"github.com/millrace-go/millrace/internal/fault"
)

// FlatMap runs the stream of each element, up to concurrency at a time, and sends
// their elements as they come. It takes [Prefetch] and [DelayErrors].
func FlatMap[T, R any, P millrace.Publisher[R]](src millrace.Publisher[T], fn func(T) P, concurrency int, options ...Option) millrace.Publisher[R] {
	return flatMap(engine.Stage{Name: "FlatMap", Concurrency: concurrency}, src, fn, false, options)
}

// FlatMapSequential is [FlatMap] that sends the streams in the order of their elements.
func FlatMapSequential[T, R any, P millrace.Publisher[R]](src millrace.Publisher[T], fn func(T) P, concurrency int, options ...Option) millrace.Publisher[R] {
	return flatMap(engine.Stage{Name: "FlatMapSequential", Concurrency: concurrency}, src, fn, true, options)
}

// Merge runs all the sources at once, and sends their elements as they come. It
// takes [Prefetch] and [DelayErrors].
func Merge[T any](sources []millrace.Publisher[T], options ...Option) millrace.Publisher[T] {
	return merge("Merge", sources, false, options)
}

func merge[T any](name string, sources []millrace.Publisher[T], ordered bool, options []Option) millrace.Publisher[T] {
	plans, nodes := plansOf(sources)
	stage := engine.Stage{Name: name, Others: nodes, Concurrency: max(1, len(plans))}
	return flatMap(stage, engine.Slice(name, plans), engine.Beside[T], ordered, options)
}

func plansOf[T any](sources []millrace.Publisher[T]) ([]*engine.Plan[T], []engine.Node) {
	plans, nodes := make([]*engine.Plan[T], len(sources)), make([]engine.Node, len(sources))
	for i, source := range sources {
		plans[i] = engine.PlanOf(source)
		nodes[i] = plans[i]
	}
	return plans, nodes
}

func flatMap[T, R any, P millrace.Publisher[R]](stage engine.Stage, src millrace.Publisher[T], fn func(T) P, ordered bool, options []Option) millrace.Publisher[R] {
	prefetch := innerPrefetch
	if stage.Others != nil { // a merge has few inners, and long ones
		prefetch = hopPrefetch
	}
	args := fault.Check(stage.Name).Given("fn", fn != nil).AtLeast("concurrency", stage.Concurrency, 1)
	s, err := configure(args, prefetch, options, "Prefetch", "DelayErrors")
	if err != nil {
		return Error[R](err)
	}
	stage.Buffer = int(min(engine.Times(int64(stage.Concurrency), int64(s.prefetch)), math.MaxInt))
	return flatten(stage, engine.PlanOf(src), ordered, s, func(f *flattener[T, R]) func() { return f.opening(fn) })
}

// opening returns the start function of a FlatMap. A Just that can be sent at once needs no slot.
func (f *flattener[T, R]) opening[P millrace.Publisher[R]](fn func(T) P) (start func()) {
	opener, scope := engine.NewOpener[R, P](), f.m.Scope()
	watched := scope.Discards() || scope.Observed()
	return func() {
		for more := true; more; more = f.outer.Ready() && f.m.Wanted() {
			var element T
			if watched { // it stays in the inlet, to be discarded, if fn panics
				element = f.outer.Peek()
			} else {
				element = f.outer.Take()
			}
			var inner engine.Sketch[R]
			if publisher := fn(element); opener != nil {
				inner = opener.Open(publisher)
			} else {
				inner = engine.SketchOf(engine.PlanOf(publisher))
			}
			if watched {
				if f.outer.Skip(); scope.Observed() {
					inner = engine.SketchOf(engine.ObserveInner(scope, element, engine.Build(inner)))
				}
			}
			value, ok := engine.Constant(inner)
			if opener == nil { // the Just of a Flux is a Plan
				value, ok = engine.Build(inner).Constant()
			}
			if !ok || f.due.Len() > 0 || !f.m.Wanted() {
				f.open(inner)
				return
			}
			f.freed++
			f.m.Emit(value)
		}
	}
}

// open starts an inner stream in a slot, as a Job if it is an Attempt.
func (f *flattener[T, R]) open[_ lazy](inner engine.Sketch[R]) {
	slot := f.acquire()
	if attempt, limit, ok := engine.AttemptOf(inner); ok && f.jobOf(slot, nil).Adopt(attempt, limit) {
		return
	}
	f.inletOf(slot).Reopen(engine.Build(inner), f.prefetch)
	if f.notice(slot); slot.ready() {
		f.forward() // before the next callback, as a subscription would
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
	s, err := configure(fault.Check(name).Given("fn", fn != nil).AtLeast("concurrency", concurrency, 1), 1, options, "DelayErrors")
	if err != nil {
		return Error[R](err)
	}
	stage := engine.Stage{Name: name, Concurrency: concurrency, Buffer: concurrency}
	return flatten(stage, engine.PlanOf(src), ordered, s, func(f *flattener[T, R]) func() {
		fn := fn
		if f.m.Scope().Observed() {
			fn = engine.ObserveCalls(f.m.Scope(), fn)
		}
		return func() {
			for f.hasRoomForNext() {
				f.jobOf(f.acquire(), fn).Load(f.outer.Take())
			}
			f.m.Launch()
		}
	})
}
