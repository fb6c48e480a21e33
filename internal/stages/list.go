// Package stages has the mechanisms that several operators are built on: sequences,
// sources, timeouts, leases and changes of context.
package stages

import (
	"github.com/millrace-go/millrace/internal/loop"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/stream"
)

// lazy marks a method that is generic only to keep users' builds fast; see package flux.
type lazy interface{ struct{} }

// listRun is how many elements a list sends before its task may yield.
const listRun = 1024

// A list is a source with no callbacks.
type list[T any] struct {
	plan     stream.Plan[T]
	name     string
	size     int
	elements []T // nil for a range
	emit     func(out *loop.Outlet[T], start, end int) (reached int)
}

// Slice returns the Plan of the given elements.
func Slice[T any](name string, elements []T) *stream.Plan[T] {
	l := &list[T]{name: name, size: len(elements), elements: elements}
	l.emit = func(out *loop.Outlet[T], start, end int) int {
		return loop.EmitEach(out, start, end, func(i int) T { return elements[i] })
	}
	return l.plan.Init(l, meta.Facts{Traits: meta.Inline | meta.Constant})
}

// Range returns the Plan of count integers from first on.
func Range(first, count int) *stream.Plan[int] {
	l := &list[int]{name: "Range", size: count}
	l.emit = func(out *loop.Outlet[int], start, end int) int {
		return loop.EmitEach(out, start, end, func(i int) int { return first + i })
	}
	return l.plan.Init(l, meta.Facts{Traits: meta.Inline | meta.Constant})
}

func (l *list[T]) Describe() meta.Stage { return meta.Stage{Name: l.name} }

func (l *list[T]) Attach(sc *scope.Scope, down stream.Receiver[T]) stream.Subscription {
	m, at := loop.AttachMachine(sc, down, nil, sc.Scheduler()), 0
	m.Step = func() {
		for budget := listRun; at < l.size && m.Wanted(); {
			if budget == 0 {
				m.Pause()
				return
			}
			run := int(min(int64(min(l.size-at, budget)), m.Room()))
			at, budget = l.emit(&m.Outlet, at, at+run), budget-run
		}
		if at == l.size && m.Live() {
			m.Close(nil)
		}
	}
	return m.Subscription()
}
