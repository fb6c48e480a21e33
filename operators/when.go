package operators

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/loop"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/stream"
)

// When runs all the sources at once, discards their elements, and sends one empty
// struct when all have completed. It takes [DelayErrors].
func When[T any](sources []millrace.Publisher[T], options ...Option) millrace.Publisher[struct{}] {
	ends := make([]millrace.Publisher[struct{}], len(sources))
	for i, source := range sources {
		ends[i] = endOf("When", source)
	}
	return whenAll("When", ends, options)
}

// And is [When] for two sources of any types.
func And[T, U any](a millrace.Publisher[T], b millrace.Publisher[U], options ...Option) millrace.Publisher[struct{}] {
	both := whenAll("And", []millrace.Publisher[struct{}]{endOf("And", a), endOf("And", b)}, options)
	return loop.Following(stream.PlanOf(a), stream.PlanOf(both))
}

func whenAll(name string, ends []millrace.Publisher[struct{}], options []Option) millrace.Publisher[struct{}] {
	return fold(meta.Stage{Name: name}, merge(name, ends, false, options), func(r *stream.Relay[struct{}]) func(struct{}) bool {
		r.OnEnd = func(outcome error) error {
			if outcome == nil {
				r.Last(struct{}{})
			}
			return outcome
		}
		return func(struct{}) bool { return true }
	})
}

// endOf is src without its elements.
func endOf[T any](name string, src millrace.Publisher[T]) millrace.Publisher[struct{}] {
	return fold(meta.Stage{Name: name}, src, func(r *stream.Relay[struct{}]) func(T) bool { return r.Drop[T] })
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
