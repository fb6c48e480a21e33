package operators

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/loop"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/rule"
	"github.com/millrace-go/millrace/internal/single"
	"github.com/millrace-go/millrace/internal/stream"
)

// When runs all the sources at once, discards their elements, and sends one empty
// struct when all have completed. It takes [DelayErrors].
func When[T any](sources []millrace.Publisher[T], options ...Option) millrace.Publisher[struct{}] {
	ends := make([]*single.Node[struct{}], len(sources))
	for i, source := range sources {
		ends[i] = endOf(source)
	}
	return whenAll(single.ZipKind{Name: "When"}, options, ends...)
}

// And is [When] for two sources of any types.
func And[T, U any](a millrace.Publisher[T], b millrace.Publisher[U], options ...Option) millrace.Publisher[struct{}] {
	return whenAll(single.ZipKind{Name: "And", OfUpstream: true}, options, endOf(a), endOf(b))
}

func whenAll(kind single.ZipKind, options []Option, ends ...*single.Node[struct{}]) millrace.Publisher[struct{}] {
	s, err := rule.Configure(fault.Check(kind.Name), 1, options, "Prefetch", "DelayErrors")
	if err != nil {
		return Error[struct{}](err)
	}
	kind.DelayErrors = s.DelayErrors
	return stream.FromNode(single.When(kind, ends))
}

// endOf discards the elements of src, and has a value when src has completed.
func endOf[T any](src millrace.Publisher[T]) *single.Node[struct{}] {
	plan := stream.OffloadIfBlocking(stream.PlanOf(src))
	if !plan.Is(meta.Single) {
		plan = stream.PlanOf(IgnoreElements(plan))
	}
	return single.EndOf(stream.ToNode(plan))
}

// SequenceEqual sends whether a and b have equal elements in the same order. It
// cancels both at the first difference.
func SequenceEqual[T, U any](a millrace.Publisher[T], b millrace.Publisher[U], equal func(T, U) bool) millrace.Publisher[bool] {
	if equal == nil {
		return missing[bool]("SequenceEqualFunc", "equal")
	}
	pa, pb := stream.PlanOf(a), stream.PlanOf(b)
	stage := withPrefetch(meta.Stage{Name: "SequenceEqual", Others: []meta.Node{pa, pb}, Traits: meta.Single}, innerPrefetch)
	return loop.NewMachine(stage, func(m *loop.Machine[bool]) func() {
		a, b := m.OpenInStep(pa, innerPrefetch), m.OpenInStep(pb, innerPrefetch)
		differ := false
		return func() {
			for !differ && a.Ready() && b.Ready() && m.Live() {
				differ = !equal(a.Peek(), b.Peek())
				a.Skip()
				b.Skip()
			}
			if differ = differ || a.Done() && b.Ready() || b.Done() && a.Ready(); differ {
				a.Cancel()
				b.Cancel()
			}
			if (differ || a.Done() && b.Done()) && m.Wanted() {
				m.Emit(!differ)
				m.Close(nil)
			}
		}
	})
}
