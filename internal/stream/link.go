package stream

import (
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/scope"
)

// Map and Filter have no state, so they need no Relay: a subscription is one
// closure, and requests and the end pass them by.

// Map returns the Plan that sends fn of each element of src.
func Map[T, R any](name string, src *Plan[T], fn func(T) R) *Plan[R] {
	p := &mapPlan[T, R]{name: name, src: src, fn: fn}
	return p.plan.Init(p, src.facts.Below(meta.ThroughRelays|meta.Single))
}

type mapPlan[T, R any] struct {
	plan Plan[R]
	name string
	src  *Plan[T]
	fn   func(T) R
}

func (p *mapPlan[T, R]) Describe(s *meta.Stage) { s.Name, s.Upstream = p.name, p.src }

func (p *mapPlan[T, R]) Attach(sc *scope.Scope, down Receiver[R]) Subscription {
	fn, next := p.fn, down.Next
	if sc.Discards() {
		return attachRelay(sc, p.src, down, func(r *Relay[R]) func(T) bool {
			return func(v T) bool { return r.Emit(fn(v)) }
		})
	}
	return p.src.Attach(sc, Receiver[T]{func(v T) bool { return next(fn(v)) }, down.Ender})
}

// Filter returns the Plan that sends the elements of src that keep accepts.
func Filter[T any](name string, src *Plan[T], keep func(T) bool) *Plan[T] {
	p := &filterPlan[T]{name: name, src: src, keep: keep}
	return p.plan.Init(p, src.facts.Below(meta.ThroughRelays|meta.Single))
}

type filterPlan[T any] struct {
	plan Plan[T]
	name string
	src  *Plan[T]
	keep func(T) bool
}

func (p *filterPlan[T]) Describe(s *meta.Stage) { s.Name, s.Upstream = p.name, p.src }

func (p *filterPlan[T]) Attach(sc *scope.Scope, down Receiver[T]) Subscription {
	keep, next := p.keep, down.Next
	if sc.Discards() {
		return attachRelay(sc, p.src, down, func(r *Relay[T]) func(T) bool {
			return func(v T) bool {
				if keep(v) {
					return r.Emit(v)
				}
				return r.Drop(v)
			}
		})
	}
	if mapped, ok := p.src.op.(filterable[T]); ok && !sc.Observed() {
		return mapped.attachFiltered(sc, keep, down)
	}
	return p.src.Attach(sc, Receiver[T]{func(v T) bool { return keep(v) && next(v) }, down.Ender})
}

// filterable is a Map, which shares its closure with a Filter below it. That
// saves one indirect call for each element, a fifth of what the pair costs.
type filterable[T any] interface {
	attachFiltered(sc *scope.Scope, keep func(T) bool, down Receiver[T]) Subscription
}

func (p *mapPlan[T, R]) attachFiltered(sc *scope.Scope, keep func(R) bool, down Receiver[R]) Subscription {
	fn, next := p.fn, down.Next
	return p.src.Attach(sc, Receiver[T]{func(v T) bool {
		mapped := fn(v)
		return keep(mapped) && next(mapped)
	}, down.Ender})
}
