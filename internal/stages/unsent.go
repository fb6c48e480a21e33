package stages

import (
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/stream"
)

// DiscardUnsent returns an inner stream that accounts for its elements. A slice
// is normally its caller's, and can be subscribed to again. As the result of
// a FlatMap's function it is the only way out for what it holds, so whatever it
// has not sent when it ends is discarded.
func DiscardUnsent[T any](sc *scope.Scope, inner *stream.Plan[T]) *stream.Plan[T] {
	if sc.Discards() {
		if list, ok := inner.Operator().(interface{ discardingUnsent() meta.Node }); ok {
			inner, _ = list.discardingUnsent().(*stream.Plan[T])
		}
	}
	return inner
}

// discardingUnsent is a method so that users' builds compile it only for the types that have slices.
func (s *slice[T]) discardingUnsent() meta.Node {
	unsent := s.elements
	return stream.Wire(meta.Stage{Name: s.name, Traits: listFacts.Traits}, func(sc *scope.Scope, down stream.Receiver[T]) stream.Subscription {
		return s.Attach(sc, stream.To(func(v T) bool {
			unsent = unsent[1:]
			return down.Next(v)
		}, scope.EnderFunc(func(outcome error) {
			defer down.End(outcome)
			sc.DiscardAll(unsent)
		})))
	})
}
