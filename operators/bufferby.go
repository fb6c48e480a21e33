package operators

import (
	"time"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/loop"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/queue"
	"github.com/millrace-go/millrace/internal/stream"
)

// BufferBy ends a slice at each element of boundary. It completes when either stream does.
func BufferBy[T, U any, S ~[]T](src millrace.Publisher[T], boundary millrace.Publisher[U]) millrace.Publisher[S] {
	return bufferBy[T, U, S]("BufferBy", stream.PlanOf(src), stream.PlanOf(boundary))
}

// BufferEvery ends a slice once a period.
func BufferEvery[T any, S ~[]T](src millrace.Publisher[T], period time.Duration) millrace.Publisher[S] {
	if err := fault.Check("BufferEvery").Positive("period", period).Err; err != nil {
		return Error[S](err)
	}
	return bufferBy[T, int64, S]("BufferEvery", stream.PlanOf(src), stream.PlanOf(Interval(period, period)))
}

func bufferBy[T, U any, S ~[]T](name string, src *stream.Plan[T], boundary *stream.Plan[U]) millrace.Publisher[S] {
	return loop.NewMachine(triggered(name, src, boundary, meta.Collects), func(m *loop.Machine[S]) func() {
		cuts, in := m.Open(boundary, 1), m.Open(src, hopPrefetch)
		var batch S
		due := false
		m.OnClose = func(error) { m.Scope().DiscardAll(batch) }
		return func() {
			for {
				for !due && in.Ready() {
					batch = append(batch, in.Take())
				}
				if cuts.Done() && !in.Ready() {
					in.Cancel()
				}
				cut := cuts.Done() || in.Done()
				for ; cuts.Ready(); cut = true {
					cuts.Skip()
				}
				if due = (due || cut) && len(batch) > 0; !due || !m.Wanted() {
					break
				}
				full := batch
				batch, due = nil, false
				m.Emit(full)
			}
			if (in.Done() || cuts.Done()) && !due && m.Live() {
				m.Close(nil)
			}
		}
	})
}

// BufferWhen starts a slice at each element of openings, and ends it at the first
// signal of the stream that closing makes of that element.
func BufferWhen[T, U, V any, S ~[]T, P millrace.Publisher[V]](src millrace.Publisher[T], openings millrace.Publisher[U], closing func(U) P, maxOpen int) millrace.Publisher[S] {
	if err := fault.Check("BufferWhen").Given("closing", closing != nil).AtLeast("maxOpen", maxOpen, 1).Err; err != nil {
		return Error[S](err)
	}
	plan, opener := stream.PlanOf(src), stream.PlanOf(openings)
	stage := triggered("BufferWhen", plan, opener, meta.Collects)
	stage.Concurrency = maxOpen
	return loop.NewMachine(stage, func(m *loop.Machine[S]) func() {
		starts, in := m.Open(opener, 1), m.Open(plan, innerPrefetch)
		starts.Leads = true
		open := spans[*sharedBatch[T], V]{loop: &m.Loop, name: stage.Name, limit: maxOpen}
		var due queue.FIFO[*sharedBatch[T]]
		earlier := 0 // elements that came before the next opening, which may always be due
		end := func(b *sharedBatch[T]) {
			if len(b.cells) > 0 {
				due.Push(b)
			}
		}
		m.OnClose = func(error) {
			for open.endAll(end); due.Len() > 0; {
				due.Pop().release(m.Scope())
			}
		}
		return func() {
			for m.Live() {
				open.expire(end)
				switch {
				case due.Len() > 0 && m.Wanted():
					m.Emit(due.Pop().deliver())
				case due.Len() > 0:
					return
				case open.isEmpty() && (starts.Done() || in.Done()):
					m.Close(nil)
				case in.Done():
					open.endAll(end)
				case m.Starting():
					return
				case starts.Ready() && earlier == 0:
					earlier = in.Len()
					in.FlushRefill()
					until := closing(starts.Peek())
					starts.Skip()
					open.begin(new(sharedBatch[T]), until)
				case in.Ready():
					earlier = max(0, earlier-1)
					addToEach(m.Scope(), in.Take(), &open)
				default:
					return
				}
			}
		}
	})
}
