package engine

import "sync/atomic"

// A list is a source with no callbacks, so nobody can tell when it is read. An
// Inlet reads it in place, with no subscription and no queue.
type list[T any] interface {
	size() int
	at(i int) T
	held() []T // its elements, if they exist before they are sent
	copyTo(dst []T, start int)
	// emit sends the elements from start up to end, and returns how far it came
	// before the downstream cancelled.
	emit(start, end int, out *Outlet[T]) int
}

// listOf returns plan as a list, unless somebody is counting what its reader holds.
func listOf[T any](plan *Plan[T], scope *Scope) (list[T], bool) {
	if l, ok := plan.op.(*listPlan[T]); ok && !scope.Discards() && !scope.Observed() {
		return l.elements, true
	}
	return nil, false
}

type listPlan[T any] struct {
	plan     Plan[T]
	name     string
	elements list[T]
}

// sourceRun is how many elements a source sends before its lane may yield.
const sourceRun = 1024

func newListPlan[T any](name string, elements list[T]) *Plan[T] {
	l := new(listPlan[T])
	l.plan.op, l.plan.known.traits, l.name, l.elements = l, Inline, name, elements
	return &l.plan
}

func (l *listPlan[T]) describe() Stage { return Stage{Name: l.name} }

func (l *listPlan[T]) attach(scope *Scope, down Sink[T]) Subscription {
	return attachList(scope, down, l.elements.size(), l.elements.emit)
}

func attachList[T any](scope *Scope, down Sink[T], size int, emit func(start, end int, out *Outlet[T]) int) Subscription {
	m, at := newMachine(scope, down, nil, scope.home), 0
	m.Step = func() {
		for budget := sourceRun; at < size && m.Wanted(); {
			if budget == 0 {
				m.Pause()
				return
			}
			run := int(min(int64(min(size-at, budget)), m.Room()))
			at, budget = emit(at, at+run, &m.Outlet), budget-run
		}
		if at == size && m.Live() {
			m.Close(nil)
		}
	}
	return m.Line()
}

// Pause asks for another Step, after the tasks that wait for the Core's slot.
func (c *Core) Pause[_ lazy]() {
	if c.again = true; c.lane != nil {
		c.lane.spent = laneBudget
	}
}

// Slice returns the Plan of the given elements.
func Slice[T any](name string, elements []T) *Plan[T] {
	return newListPlan(name, &sliceList[T]{elements})
}

type sliceList[T any] struct{ elements []T }

func (l *sliceList[T]) size() int  { return len(l.elements) }
func (l *sliceList[T]) at(i int) T { return l.elements[i] }

func (l *sliceList[T]) held() []T { return l.elements }

func (l *sliceList[T]) copyTo(dst []T, start int) { copy(dst, l.elements[start:]) }

func (l *sliceList[T]) emit(start, end int, out *Outlet[T]) int {
	return emitEach(start, end, out.next, &out.cancelled, &out.demand.sent, func(i int) T { return l.elements[i] })
}

// Range returns the Plan of count integers from first on.
func Range(first, count int) *Plan[int] {
	return newListPlan("Range", &rangeList{first, count})
}

type rangeList struct{ first, count int }

func (l *rangeList) size() int    { return l.count }
func (l *rangeList) at(i int) int { return l.first + i }

func (*rangeList) held() []int { return nil }

func (l *rangeList) copyTo(dst []int, start int) {
	first := l.first + start
	for i := range dst {
		dst[i] = first + i
	}
}

func (l *rangeList) emit(start, end int, out *Outlet[int]) int {
	first := l.first
	return emitEach(start, end, out.next, &out.cancelled, &out.demand.sent, func(i int) int { return first + i })
}

// emitEach is small enough to be inlined, and element with it.
func emitEach[T any](i, end int, next func(T) bool, cancelled *atomic.Bool, sent *int64, element func(int) T) int {
	for ; i < end && !cancelled.Load(); i++ {
		if next(element(i)) {
			*sent++
		}
	}
	return i
}
