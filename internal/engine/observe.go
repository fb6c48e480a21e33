package engine

import "context"

// Observed reports whether somebody watches the stages of s. They then take no
// short cut that would hide a stage or a queue.
func (s *Scope) Observed() bool { return s.hooks.settings.watch != nil || s.hooks.watch != nil }

// watch is the state of whoever observes a subscription.
type watch struct{}

// attachObserved is Attach for an Observed scope.
func attachObserved[T any](p *Plan[T], scope *Scope, down Sink[T]) Subscription {
	return p.op.attach(scope, down)
}

// ObserveInner returns the stream that a stage of an Observed scope made of element.
func ObserveInner[T, R any](_ *Scope, _ T, inner *Plan[R]) *Plan[R] { return inner }

// ObserveCalls returns the function that a stage of an Observed scope calls for each element.
func ObserveCalls[T, R any](_ *Scope, fn func(context.Context, T) (R, error)) func(context.Context, T) (R, error) {
	return fn
}
