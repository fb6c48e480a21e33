// Package stages has the mechanisms that several operators are built on: sequences,
// sources, timeouts, leases and changes of context.
package stages

import (
	"github.com/millrace-go/millrace/internal/insight"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/stream"
)

// lazy marks a method that is generic only to keep users' builds fast; see package flux.
type lazy interface{ struct{} }

var listFacts = meta.Facts{Traits: meta.Inline | meta.Constant}

// Slice returns the Plan of the given elements.
func Slice[T any](name string, elements []T) *stream.Plan[T] {
	s := &slice[T]{name: name, elements: elements}
	return s.plan.Init(s, listFacts)
}

type slice[T any] struct {
	plan     stream.Plan[T]
	name     string
	elements []T
}

func (s *slice[T]) Describe(stage *meta.Stage) { stage.Name = s.name }

func (s *slice[T]) Attach(sc *scope.Scope, down stream.Receiver[T]) stream.Subscription {
	return s.AttachCounting(sc, nil, down)
}

func (s *slice[T]) AttachCounting(sc *scope.Scope, meter *insight.Meter, down stream.Receiver[T]) stream.Subscription {
	r := &sliceRun[T]{slice: s, next: down.Next, meter: meter}
	return r.cursor.init(sc, down.Ender, r, len(s.elements))
}

type sliceRun[T any] struct {
	cursor cursor
	slice  *slice[T]
	next   func(T) bool
	meter  *insight.Meter // nil unless it is watched
}

func (r *sliceRun[T]) emit(start, end int) int {
	elements, next := r.slice.elements, r.next
	if meter := r.meter; meter != nil {
		return r.cursor.each(start, end, func(i int) bool { return stream.Send(meter, next, elements[i]) })
	}
	return r.cursor.each(start, end, func(i int) bool { return next(elements[i]) })
}

// Range returns the Plan of count integers from first on.
func Range(first, count int) *stream.Plan[int] {
	r := &integers{first: first, count: count}
	return r.plan.Init(r, listFacts)
}

type integers struct {
	plan         stream.Plan[int]
	first, count int
}

func (*integers) Describe(s *meta.Stage) { s.Name = "Range" }

func (n *integers) Attach(sc *scope.Scope, down stream.Receiver[int]) stream.Subscription {
	return n.AttachCounting(sc, nil, down)
}

func (n *integers) AttachCounting(sc *scope.Scope, meter *insight.Meter, down stream.Receiver[int]) stream.Subscription {
	r := &integersRun{first: n.first, next: down.Next, meter: meter}
	return r.cursor.init(sc, down.Ender, r, n.count)
}

type integersRun struct {
	cursor cursor
	first  int
	next   func(int) bool
	meter  *insight.Meter
}

func (r *integersRun) emit(start, end int) int {
	first, next := r.first, r.next
	if meter := r.meter; meter != nil {
		return r.cursor.each(start, end, func(i int) bool { return stream.Send(meter, next, first+i) })
	}
	return r.cursor.each(start, end, func(i int) bool { return next(first + i) })
}

// each is small enough to be inlined, and send with it.
func (c *cursor) each(i, end int, send func(int) (taken bool)) int {
	for ; i < end && !c.cancelled.Load(); i++ {
		if send(i) {
			c.demand.Sent++
		}
	}
	return i
}
