package operators

import (
	"math"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/loop"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/queue"
	"github.com/millrace-go/millrace/internal/stream"
)

// Join sends fn of each pair of a left and a right element whose spans overlap. A
// span lasts until the first signal of the stream that its side's end function makes.
func Join[L, R, LE, RE, V any, LP millrace.Publisher[LE], RP millrace.Publisher[RE]](left millrace.Publisher[L], right millrace.Publisher[R],
	leftEnd func(L) LP, rightEnd func(R) RP, fn func(L, R) V, maxOpen int,
) millrace.Publisher[V] {
	type pair struct {
		left  *sharedCell[L]
		right *sharedCell[R]
	}
	return overlap("Join", left, right, leftEnd, rightEnd, fn != nil, maxOpen, func(m *loop.Machine[V]) overlapHandler[L, R] {
		var due queue.FIFO[pair]
		pop := func() {
			p := due.Pop()
			p.left.release(m.Scope())
			p.right.release(m.Scope())
		}
		return overlapHandler[L, R]{
			met: func(l *leftSpan[L, R], r *sharedCell[R]) {
				l.holders++
				r.holders++
				due.Push(pair{&l.sharedCell, r})
			},
			ended:   func(l *leftSpan[L, R]) { l.release(m.Scope()) },
			waiting: due.Len,
			drop:    pop,
			emit: func() {
				p := due.At(0)
				result := fn(p.left.value, p.right.value)
				p.left.used, p.right.used = true, true
				pop()
				m.Emit(result)
			},
		}
	})
}

// GroupJoin is [Join] that sends, when the span of a left element ends, fn of
// that element and all the right elements that it met.
func GroupJoin[L, R, LE, RE, V any, LP millrace.Publisher[LE], RP millrace.Publisher[RE]](left millrace.Publisher[L], right millrace.Publisher[R],
	leftEnd func(L) LP, rightEnd func(R) RP, fn func(L, []R) V, maxOpen int,
) millrace.Publisher[V] {
	return overlap("GroupJoin", left, right, leftEnd, rightEnd, fn != nil, maxOpen, func(m *loop.Machine[V]) overlapHandler[L, R] {
		var due queue.FIFO[*leftSpan[L, R]]
		pop := func() {
			l := due.Pop()
			l.release(m.Scope())
			l.group.release(m.Scope())
		}
		return overlapHandler[L, R]{
			met:     func(l *leftSpan[L, R], r *sharedCell[R]) { l.group.add(r) },
			ended:   due.Push,
			waiting: due.Len,
			drop:    pop,
			emit: func() {
				l := due.At(0)
				result := fn(l.value, l.group.values())
				l.used = true
				l.group.use()
				pop()
				m.Emit(result)
			},
		}
	})
}

type leftSpan[L, R any] struct {
	sharedCell[L]
	group sharedBatch[R] // for GroupJoin
}

// An overlapHandler turns the meetings of a join into a queue of results.
type overlapHandler[L, R any] struct {
	met        func(*leftSpan[L, R], *sharedCell[R])
	ended      func(*leftSpan[L, R]) // takes over the hold on the element
	waiting    func() int
	emit, drop func() // the first result that waits
}

// overlap tracks the spans of both sides. It reads neither while a result waits.
func overlap[L, R, LE, RE, V any, LP millrace.Publisher[LE], RP millrace.Publisher[RE]](name string, left millrace.Publisher[L], right millrace.Publisher[R],
	leftEnd func(L) LP, rightEnd func(R) RP, hasFn bool, maxOpen int, setup func(*loop.Machine[V]) overlapHandler[L, R],
) millrace.Publisher[V] {
	args := fault.Check(name).Given("leftEnd", leftEnd != nil).Given("rightEnd", rightEnd != nil).Given("fn", hasFn)
	if err := args.AtLeast("maxOpen", maxOpen, 1).Err; err != nil {
		return Error[V](err)
	}
	leftPlan, rightPlan := stream.PlanOf(left), stream.PlanOf(right)
	stage := triggered(name, leftPlan, rightPlan, meta.Collects)
	stage.Concurrency = int(min(stream.Times(int64(maxOpen), 2), math.MaxInt))
	return loop.NewMachine(stage, func(m *loop.Machine[V]) func() {
		leftIn, rightIn, h := m.Open(leftPlan, 1), m.Open(rightPlan, 1), setup(m)
		lefts := spans[*leftSpan[L, R], LE]{loop: &m.Loop, name: name, limit: maxOpen}
		rights := spans[*sharedCell[R], RE]{loop: &m.Loop, name: name, limit: maxOpen}
		release := func(r *sharedCell[R]) { r.release(m.Scope()) }
		m.OnClose = func(error) {
			lefts.endAll(h.ended)
			for rights.endAll(release); h.waiting() > 0; {
				h.drop()
			}
		}
		takeLeft := func() {
			end := leftEnd(leftIn.Peek())
			l := &leftSpan[L, R]{value: leftIn.Take(), holders: 1}
			for r := range rights.all() {
				h.met(l, r)
			}
			lefts.begin(l, end)
		}
		takeRight := func() {
			end := rightEnd(rightIn.Peek())
			r := &sharedCell[R]{value: rightIn.Take(), holders: 1}
			for l := range lefts.all() {
				h.met(l, r)
			}
			rights.begin(r, end)
		}
		leftsTurn := true
		return func() {
			for m.Live() {
				lefts.expire(h.ended)
				rights.expire(release)
				switch {
				case h.waiting() > 0 && m.Wanted():
					h.emit()
				case h.waiting() > 0:
					return
				case leftIn.Done() && rightIn.Done() && lefts.isEmpty():
					m.Close(nil)
				case leftIn.Done() && rightIn.Done():
					lefts.endAll(h.ended)
				case m.Starting():
					return
				case leftIn.Ready() && (leftsTurn || !rightIn.Ready()):
					leftsTurn = false
					takeLeft()
				case rightIn.Ready():
					leftsTurn = true
					takeRight()
				default:
					return
				}
			}
		}
	})
}
