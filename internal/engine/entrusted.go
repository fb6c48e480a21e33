package engine

// entrusted returns an inner stream that accounts for its elements. A slice
// is normally its caller's, and can be subscribed to again. As the result of
// a FlatMap's function it is the only way out for what it holds, so whatever it
// has not sent when it ends is discarded.
func entrusted[T any](scope *Scope, inner *Plan[T]) *Plan[T] {
	list, ok := inner.op.(*listPlan[T])
	if !ok || !scope.Discards() {
		return inner
	}
	unsent := list.elements.held()
	if len(unsent) == 0 {
		return inner
	}
	return newCustom(inner.Stage(), 0, func(scope *Scope, down Sink[T]) Subscription {
		return inner.op.attach(scope, Sink[T]{func(v T) bool {
			unsent = unsent[1:]
			return down.Next(v)
		}, enderFunc(func(outcome error) {
			defer down.End(outcome)
			scope.DiscardAll(unsent)
		})})
	}).like(inner)
}
