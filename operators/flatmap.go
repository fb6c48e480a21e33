package operators

import (
	"math"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/loop"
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
	return flatMap("FlatMap", src, fn, flattening{limit: concurrency}, nil, options)
}

// FlatMapSequential is [FlatMap] that sends the streams in the order of their elements.
func FlatMapSequential[T, R any, P millrace.Publisher[R]](src millrace.Publisher[T], fn func(T) P, concurrency int, options ...Option) millrace.Publisher[R] {
	return flatMap("FlatMapSequential", src, fn, flattening{limit: concurrency, ordered: true}, nil, options)
}

// Merge runs all the sources at once, and sends their elements as they come. It
// takes [Prefetch] and [DelayErrors].
func Merge[T any](sources []millrace.Publisher[T], options ...Option) millrace.Publisher[T] {
	return merge("Merge", sources, false, options)
}

func merge[T any](name string, sources []millrace.Publisher[T], ordered bool, options []Option) millrace.Publisher[T] {
	plans, nodes := plansOf(sources)
	how := flattening{limit: max(1, len(plans)), ordered: ordered}
	return flatMap(name, stages.Slice(name, plans), stream.OffloadIfBlocking[T], how, nodes, options)
}

func plansOf[T any](sources []millrace.Publisher[T]) ([]*stream.Plan[T], []meta.Node) {
	plans, nodes := make([]*stream.Plan[T], len(sources)), make([]meta.Node, len(sources))
	for i, source := range sources {
		plans[i] = stream.PlanOf(source)
		nodes[i] = plans[i]
	}
	return plans, nodes
}

func flatMap[T, R any, P millrace.Publisher[R]](name string, src millrace.Publisher[T], fn func(T) P, how flattening, merged []meta.Node, options []Option) millrace.Publisher[R] {
	plan := stream.PlanOf(src)
	stage, err := how.configure(name, plan, fn != nil, merged, options)
	if err != nil {
		return Error[R](err)
	}
	return loop.NewMachine(stage, func(m *loop.Machine[R]) func() {
		f, sc, isMono := &inners[R]{m: m}, m.Scope(), stream.IsMono[P]()
		outer, consumer := m.OpenOuter(plan, how.limit)
		if f.flattener.consumer = consumer; isMono {
			sc.ShareGoroutines()
		}
		return f.flattener.open(&how, &m.Loop, m.State(), outer.State(), func() {
			element := outer.Peek() // it stays in the inlet, to be discarded, if fn panics
			inner := fn(element)
			outer.Skip()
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
		})
	})
}

// configure checks the arguments of a FlatMap, or of a merge of the given streams.
func (how *flattening) configure(name string, src meta.Node, hasFn bool, merged []meta.Node, options []Option) (stage meta.Stage, err error) {
	prefetch := innerPrefetch
	if how.usesUp = merged == nil; !how.usesUp { // a merge has few inners, and long ones
		prefetch = hopPrefetch
	}
	args := fault.Check(name).Given("fn", hasFn).AtLeast("concurrency", how.limit, 1)
	if how.Settings, err = rule.Configure(args, prefetch, options, "Prefetch", "DelayErrors"); err != nil {
		return stage, err
	}
	stage = how.stage(name, src, int(min(stream.Times(int64(how.limit), int64(how.Prefetch)), math.MaxInt)), 0)
	if merged != nil {
		stage.Upstream, stage.Others, stage.Keeps = nil, merged, 0
	}
	return stage, nil
}

// inners starts the inner streams of one subscription of a FlatMap.
type inners[R any] struct {
	flattener flattener
	m         *loop.Machine[R]
}

// An innerSlot is a slot of a FlatMap.
type innerSlot[R any] struct {
	slot  slot
	out   *loop.Outlet[R]
	call  loop.Call[R]
	inlet *loop.Inlet[R]
	watch *observe.Slot
}

func (s *innerSlot[R]) send() {
	if s.slot.inlet == nil {
		s.out.Emit(s.call.Take())
	} else {
		s.inlet.Forward(s.out)
	}
}

func (f *inners[R]) acquire[_ lazy](inner meta.Facts) (*innerSlot[R], *scope.Scope) {
	if f.flattener.idle == nil {
		s := &innerSlot[R]{out: &f.m.Outlet}
		s.call.Attach(&f.m.Loop)
		f.flattener.add(&s.slot, s, s.call.State())
	}
	free, sc := f.flattener.acquireFor(inner)
	s, _ := free.typed.(*innerSlot[R])
	return s, sc
}

// runMono starts the inner Mono of element in a slot.
func (f *inners[R]) runMono[T any](element T, node *single.Node[R]) {
	s, sc := f.acquire(node.Facts())
	if sc.Observed() {
		if s.watch == nil {
			s.watch = new(observe.Slot)
		}
		sc = s.watch.Scope(sc, element)
	}
	s.call.Run(node.Start(sc, &s.call))
	if s.call.Ready() {
		f.flattener.forward() // before the next callback, as with any other inner
	}
}

// runFlux starts any other inner stream in a slot.
func (f *inners[R]) runFlux[_ lazy](plan *stream.Plan[R]) {
	s, sc := f.acquire(plan.Facts())
	if s.inlet == nil {
		s.inlet = loop.NewInlet[R](&f.m.Loop)
		if !f.flattener.ordered {
			s.inlet.Through = s.out
		}
	}
	sc = f.flattener.seat(&s.slot, s.inlet.State(), sc, plan.Facts())
	s.inlet.Reopen(sc, stages.DiscardUnsent(sc, plan), f.flattener.Prefetch)
}
