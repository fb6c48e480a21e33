package operators

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/loop"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/queue"
	"github.com/millrace-go/millrace/internal/rule"
	"github.com/millrace-go/millrace/internal/stream"
)

// ExpandConcurrently is [Expand] that runs up to concurrency of the children's streams
// at a time, and sends their elements as they come. It takes [Prefetch].
func ExpandConcurrently[T any, P millrace.Publisher[T]](src millrace.Publisher[T], children func(T) P, concurrency int, options ...Option) millrace.Publisher[T] {
	args := fault.Check("ExpandConcurrently").Given("children", children != nil).AtLeast("concurrency", concurrency, 1)
	s, err := rule.Configure(args, innerPrefetch, options, "Prefetch")
	if err != nil {
		return Error[T](err)
	}
	plan := stream.PlanOf(src)
	stage := meta.Stage{Name: "ExpandConcurrently", Upstream: plan, Concurrency: concurrency, Buffer: meta.Collects}
	return loop.NewMachine(stage, func(m *loop.Machine[T]) func() {
		e := &expansion[T]{m: m, roots: m.Open(plan, 0), limit: concurrency, prefetch: s.Prefetch}
		e.children = func(v T) *stream.Plan[T] { return stream.PlanOf[T](children(v)) }
		return e.step
	})
}

// An expansion never makes a running stream wait for a slot: the children of its elements
// go to the frontier, which has no bound. So it cannot deadlock.
type expansion[T any] struct {
	m        *loop.Machine[T]
	roots    *loop.Inlet[T]
	children func(T) *stream.Plan[T]
	prefetch int

	running, limit int
	frontier       queue.FIFO[*stream.Plan[T]]
	due            queue.FIFO[*branch[T]] // those with news
}

// A branch is a running stream of children.
type branch[T any] struct {
	in    *loop.Inlet[T]
	isDue bool
}

func (e *expansion[T]) step[_ lazy]() {
	for e.m.Live() && e.advance() {
		if e.m.Interrupted() {
			return
		}
	}
	if e.running == 0 && e.frontier.Len() == 0 && e.roots.Done() && e.m.Live() {
		e.m.Close(nil)
	}
}

// advance does one thing, and reports whether there was any to do. A further root
// is read only when a slot has nothing else to run.
func (e *expansion[T]) advance[_ lazy]() bool {
	if e.running < e.limit && e.frontier.Len() > 0 && !e.m.Starting() {
		e.open(e.frontier.Pop())
		return true
	}
	if e.serveBranch() {
		return true
	}
	if e.running == e.limit || e.frontier.Len() > 0 {
		return false
	}
	e.roots.Follow(min(e.m.Room(), 1))
	return e.visit(e.roots)
}

func (e *expansion[T]) open[_ lazy](plan *stream.Plan[T]) {
	e.running++
	b := &branch[T]{in: e.m.Open(plan, e.prefetch)}
	b.in.OnSignal = func() { e.notice(b) }
	e.notice(b)
}

func (e *expansion[T]) notice[_ lazy](b *branch[T]) {
	if !b.isDue {
		b.isDue = true
		e.due.Push(b)
	}
}

// serveBranch sends one element of the first branch that is due, or frees its slot.
func (e *expansion[T]) serveBranch[_ lazy]() bool {
	if e.due.Len() == 0 || e.due.At(0).in.Ready() && !e.m.Wanted() {
		return false
	}
	b := e.due.Pop()
	if b.in.Done() {
		e.running-- // it stays due, so that it is never queued again
		return true
	}
	b.isDue = false
	if e.visit(b.in) {
		e.notice(b)
	}
	return true
}

// visit sends the next element of in, if it can, and queues its children.
func (e *expansion[T]) visit[_ lazy](in *loop.Inlet[T]) bool {
	if !in.Ready() || !e.m.Wanted() {
		return false
	}
	e.frontier.Push(e.children(in.Peek()))
	e.m.Emit(in.Take())
	return true
}
