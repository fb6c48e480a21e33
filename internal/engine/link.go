package engine

// Map and Filter have no state, so they need no Relay: a subscription is one
// closure, and requests and the end pass them by.

// Map returns the Plan that sends fn of each element of src.
func Map[T, R any](name string, src *Plan[T], fn func(T) R) *Plan[R] {
	p := &mapPlan[T, R]{name: name, src: src, fn: fn}
	p.plan.op, p.plan.known = p, src.known.below(throughRelays|Single)
	return &p.plan
}

type mapPlan[T, R any] struct {
	plan Plan[R]
	name string
	src  *Plan[T]
	fn   func(T) R
}

func (p *mapPlan[T, R]) describe() Stage { return Stage{Name: p.name, Upstream: p.src} }

func (p *mapPlan[T, R]) attach(scope *Scope, down Sink[R]) Subscription {
	fn, next := p.fn, down.Next
	if scope.Discards() {
		return attachRelay(scope, p.src, down, func(r *Relay[R]) func(T) bool {
			return func(v T) bool { return r.Emit(fn(v)) }
		})
	}
	return p.src.Attach(scope, Sink[T]{func(v T) bool { return next(fn(v)) }, down.Ender})
}

// Filter returns the Plan that sends the elements of src that keep accepts.
func Filter[T any](name string, src *Plan[T], keep func(T) bool) *Plan[T] {
	p := &filterPlan[T]{name: name, src: src, keep: keep}
	p.plan.op, p.plan.known = p, src.known.below(throughRelays|Single)
	return &p.plan
}

type filterPlan[T any] struct {
	plan Plan[T]
	name string
	src  *Plan[T]
	keep func(T) bool
}

func (p *filterPlan[T]) describe() Stage { return Stage{Name: p.name, Upstream: p.src} }

func (p *filterPlan[T]) attach(scope *Scope, down Sink[T]) Subscription {
	keep, next := p.keep, down.Next
	if scope.Discards() {
		return attachRelay(scope, p.src, down, func(r *Relay[T]) func(T) bool {
			return func(v T) bool {
				if keep(v) {
					return r.Emit(v)
				}
				return r.Drop(v)
			}
		})
	}
	if mapped, ok := p.src.op.(filterable[T]); ok && !scope.Observed() {
		return mapped.attachFiltered(scope, keep, down)
	}
	return p.src.Attach(scope, Sink[T]{func(v T) bool { return keep(v) && next(v) }, down.Ender})
}

// filterable is a Map, which shares its closure with a Filter below it. That
// saves one indirect call for each element, a fifth of what the pair costs.
type filterable[T any] interface {
	attachFiltered(scope *Scope, keep func(T) bool, down Sink[T]) Subscription
}

func (p *mapPlan[T, R]) attachFiltered(scope *Scope, keep func(R) bool, down Sink[R]) Subscription {
	fn, next := p.fn, down.Next
	return p.src.Attach(scope, Sink[T]{func(v T) bool {
		mapped := fn(v)
		return keep(mapped) && next(mapped)
	}, down.Ender})
}
