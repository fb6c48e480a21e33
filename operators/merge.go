package operators

import (
	"slices"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/loop"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/rule"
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
	s, err := rule.Configure(fault.Check(name).Given("compare", compare != nil), innerPrefetch, options, "Prefetch", "DelayErrors")
	if err != nil {
		return Error[T](err)
	}
	plans, nodes := plansOf(sources)
	return loop.NewMachine(withPrefetch(meta.Stage{Name: name, Others: nodes}, s.Prefetch), func(m *loop.Machine[T]) func() {
		var errs delayedErrors
		inlets := make([]*loop.Inlet[T], len(plans))
		for i, plan := range plans {
			if waitForAll {
				inlets[i] = m.OpenInStep(plan, s.Prefetch)
			} else {
				inlets[i] = m.Open(plan, s.Prefetch)
			}
			errs.watch(&m.Loop, inlets[i], s.DelayErrors, nil)
		}
		done := func(in *loop.Inlet[T]) bool { return in.Done() }
		silent := func(in *loop.Inlet[T]) bool { return !in.Ready() && !in.Done() && (waitForAll || in.Prompt()) }
		return func() {
			for m.Wanted() && !slices.ContainsFunc(inlets, silent) {
				least := leastInlet(inlets, compare)
				if least == nil {
					break
				}
				if m.Emit(least.Take()); !waitForAll && m.Interrupted() {
					return // what has arrived meanwhile may be more urgent
				}
			}
			if inlets = slices.DeleteFunc(inlets, done); len(inlets) == 0 && m.Live() {
				m.Close(errs.take(nil))
			}
		}
	})
}

// leastInlet returns the first of the inlets whose next element is least, or nil if none is ready.
func leastInlet[T any](inlets []*loop.Inlet[T], compare func(a, b T) int) (least *loop.Inlet[T]) {
	for _, in := range inlets {
		if in.Ready() && (least == nil || compare(in.Peek(), least.Peek()) < 0) {
			least = in
		}
	}
	return least
}
