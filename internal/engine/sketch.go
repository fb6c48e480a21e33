package engine

import (
	"context"

	"github.com/millrace-go/millrace/internal/pool"
)

// A Sketch is the whole content of a Mono.
//
// Monos are built for each element, and most are only a value or a function, some
// Maps and one hop. Such a one stays a call, which costs next to nothing to build
// and which Block and FlatMap make with no subscription. Any other use gets its Plan.
type Sketch[T any] struct {
	plan *Plan[T]
	call callable[T]  // nil if it has a plan
	on   *pool.Target // where the whole call runs; nil is in place
}

type callable[T any] interface {
	call(ctx context.Context) (T, error)
	// build returns a new Plan of the call, which runs on hop if that is given.
	build(hop *pool.Target) *Plan[T]
}

// SketchOf returns the Sketch of any plan.
func SketchOf[T any](plan *Plan[T]) Sketch[T] { return Sketch[T]{plan: plan} }

// SketchJust returns the Sketch of [Just].
func SketchJust[T any](value T) Sketch[T] { return Sketch[T]{call: &constant[T]{value}} }

// SketchFunc returns the Sketch of [Func].
func SketchFunc[T any](fn func(context.Context) (T, error)) Sketch[T] {
	return Sketch[T]{call: function[T](fn)}
}

// SketchMap returns s with a [Map], if that is still a call.
func SketchMap[T, R any](s Sketch[T], fn func(T) R) (_ Sketch[R], ok bool) {
	if s.call == nil || fn == nil {
		return Sketch[R]{}, false
	}
	return Sketch[R]{call: &mapped[T, R]{s.call, s.on, fn}, on: s.on}, true
}

// SketchSubscribeOn returns s with a [SubscribeOn], if that is still a call.
func SketchSubscribeOn[T any](s Sketch[T], target *pool.Target) (_ Sketch[T], ok bool) {
	return Sketch[T]{call: s.call, on: target}, s.call != nil && s.on == nil && target != nil && !target.IsNoHop()
}

// SketchPublishOn returns s with a [PublishOn], if no Map stays behind on the caller.
func SketchPublishOn[T any](s Sketch[T], target *pool.Target) (_ Sketch[T], ok bool) {
	if s, ok = SketchSubscribeOn(s, target); !ok {
		return s, false
	}
	switch source := s.call.(type) {
	case *constant[T]:
		s.call = (*publishedConstant[T])(source)
	case function[T]:
		s.call = publishedFunction[T](source)
	default:
		return s, false
	}
	return s, true
}

// Build returns the Plan of s.
func Build[T any](s Sketch[T]) *Plan[T] {
	if s.call == nil {
		return s.plan.orInvalid()
	}
	plan := s.call.build(s.on)
	if hop, ok := plan.op.(*hopPlan[T]); ok && !plan.Is(pinned) {
		hop.call = s.call
	}
	return plan
}

// Constant returns the value of a bare Just.
func Constant[T any](s Sketch[T]) (value T, ok bool) {
	if just, ok := s.call.(*constant[T]); ok && s.on == nil {
		return just.value, true
	}
	return value, false
}

func (s Sketch[T]) node() Node { return Build(s) }

type constant[T any] struct{ value T }

func (c *constant[T]) call(context.Context) (T, error) { return c.value, nil }
func (c *constant[T]) build(hop *pool.Target) *Plan[T] { return subscribeOnAny(Just(c.value), hop) }

type function[T any] func(context.Context) (T, error)

func (f function[T]) call(ctx context.Context) (none T, _ error) {
	if errand, ok := ctx.(*errandContext); ok {
		ctx = errand.scope()
	}
	value, err := f(ctx)
	if err != nil {
		return none, err
	}
	if ctx.Err() != nil {
		if scope, ok := ctx.(*Scope); ok {
			scope.Discard(value)
		}
		return none, context.Cause(ctx)
	}
	return value, nil
}

func (f function[T]) build(hop *pool.Target) *Plan[T] { return subscribeOnAny(Func(f), hop) }

type publishedConstant[T any] constant[T]

func (c *publishedConstant[T]) call(context.Context) (T, error) { return c.value, nil }
func (c *publishedConstant[T]) build(hop *pool.Target) *Plan[T] {
	return PublishOn(Just(c.value), hop, 1)
}

type publishedFunction[T any] function[T]

func (f publishedFunction[T]) call(ctx context.Context) (T, error) { return function[T](f).call(ctx) }
func (f publishedFunction[T]) build(hop *pool.Target) *Plan[T]     { return PublishOn(Func(f), hop, 1) }

type mapped[T, R any] struct {
	src callable[T]
	hop *pool.Target // above the Map
	fn  func(T) R
}

func (m *mapped[T, R]) call(ctx context.Context) (result R, _ error) {
	value, err := m.src.call(ctx)
	if err != nil {
		return result, err
	}
	return m.fn(value), nil
}

func (m *mapped[T, R]) build(hop *pool.Target) *Plan[R] {
	if m.hop != nil {
		hop = nil
	}
	return subscribeOnAny(Map("Map", m.src.build(m.hop), m.fn), hop)
}

func subscribeOnAny[T any](src *Plan[T], hop *pool.Target) *Plan[T] {
	if hop == nil {
		return src
	}
	return SubscribeOn(src, hop)
}
