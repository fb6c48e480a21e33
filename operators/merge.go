package operators

import (
	"slices"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/engine"
	"github.com/millrace-go/millrace/internal/fault"
)

// MergeSequential is [Merge] that sends the sources in their order.
func MergeSequential[T any](sources []millrace.Publisher[T], options ...Option) millrace.Publisher[T] {
	return merge("MergeSequential", sources, true, options)
}

// MergeComparing waits for an element of every source that has not ended, and
// sends the least. It takes [Prefetch] and [DelayErrors].
func MergeComparing[T any](sources []millrace.Publisher[T], compare func(a, b T) int, options ...Option) millrace.Publisher[T] {
	return mergeLeast("MergeComparing", sources, compare, true, options)
}

// MergePriority is [MergeComparing] that picks among the elements that are there.
func MergePriority[T any](sources []millrace.Publisher[T], compare func(a, b T) int, options ...Option) millrace.Publisher[T] {
	return mergeLeast("MergePriority", sources, compare, false, options)
}

func mergeLeast[T any](name string, sources []millrace.Publisher[T], compare func(a, b T) int, waitForAll bool, options []Option) millrace.Publisher[T] {
	s, err := configure(fault.Check(name).Given("compare", compare != nil), innerPrefetch, options, "Prefetch", "DelayErrors")
	if err != nil {
		return Error[T](err)
	}
	plans, nodes := plansOf(sources)
	return engine.NewMachine(withPrefetch(engine.Stage{Name: name, Others: nodes}, s.prefetch), func(m *engine.Machine[T]) func() {
		var errs delayedErrors
		inlets := make([]*engine.Inlet[T], len(plans))
		for i, plan := range plans {
			if waitForAll {
				inlets[i] = m.OpenInStep(plan, s.prefetch)
			} else {
				inlets[i] = m.Open(plan, s.prefetch)
			}
			errs.watch(&m.Core, inlets[i], s.delayErrors, nil)
		}
		done := func(in *engine.Inlet[T]) bool { return in.Done() }
		silent := func(in *engine.Inlet[T]) bool { return !in.Ready() && !in.Done() }
		return func() {
			for m.Wanted() && (!waitForAll || !slices.ContainsFunc(inlets, silent)) {
				least := leastInlet(inlets, compare)
				if least == nil {
					break
				}
				if m.Emit(least.Take()); !waitForAll && m.Interrupted() {
					return // what has arrived meanwhile may be more urgent
				}
			}
			if inlets = slices.DeleteFunc(inlets, done); len(inlets) == 0 && m.Live() {
				m.Close(errs.take())
			}
		}
	})
}

// leastInlet returns the first of the inlets whose next element is least, or nil if none is ready.
func leastInlet[T any](inlets []*engine.Inlet[T], compare func(a, b T) int) (least *engine.Inlet[T]) {
	for _, in := range inlets {
		if in.Ready() && (least == nil || compare(in.Peek(), least.Peek()) < 0) {
			least = in
		}
	}
	return least
}
