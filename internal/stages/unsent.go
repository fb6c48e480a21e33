package stages

import (
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/stream"
)

// DiscardUnsent returns an inner stream that accounts for its elements. A slice
// is normally its caller's, and can be subscribed to again. As the result of
// a FlatMap's function it is the only way out for what it holds, so whatever it
// has not sent when it ends is discarded.
func DiscardUnsent[T any](sc *scope.Scope, inner *stream.Plan[T]) *stream.Plan[T] {
	l, ok := inner.Operator().(*slice[T])
	if !ok || !sc.Discards() {
		return inner
	}
	unsent := l.elements
	return stream.Wire(inner.Stage(), func(sc *scope.Scope, down stream.Receiver[T]) stream.Subscription {
		return l.Attach(sc, stream.To(func(v T) bool {
			unsent = unsent[1:]
			return down.Next(v)
		}, scope.EnderFunc(func(outcome error) {
			defer down.End(outcome)
			sc.DiscardAll(unsent)
		})))
	}).WithFacts(inner.Facts())
}
