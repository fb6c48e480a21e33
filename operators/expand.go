package operators

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/loop"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/queue"
	"github.com/millrace-go/millrace/internal/stages"
	"github.com/millrace-go/millrace/internal/stream"
)

// Expand sends the elements of src and then, breadth first, those of the stream
// that children makes of each element sent.
func Expand[T any, P millrace.Publisher[T]](src millrace.Publisher[T], children func(T) P) millrace.Publisher[T] {
	if children == nil {
		return missing[T]("Expand", "children")
	}
	plan := stream.PlanOf(src)
	return stages.Sequence(meta.Stage{Name: "Expand", Upstream: plan, Concurrency: 1, Buffer: meta.Collects}, func() stages.Chooser[T] {
		var frontier queue.FIFO[*stream.Plan[T]]
		frontier.Push(plan)
		visit := func(v T) T {
			frontier.Push(stream.PlanOf[T](children(v)))
			return v
		}
		return func(progress stages.Progress) (*stream.Plan[T], error) {
			if progress.Err != nil || frontier.Len() == 0 {
				return nil, progress.Err
			}
			return stream.Map("Expand", frontier.Pop(), visit), nil
		}
	})
}

// ExpandDeep is [Expand], depth first.
func ExpandDeep[T any, P millrace.Publisher[T]](src millrace.Publisher[T], children func(T) P) millrace.Publisher[T] {
	if children == nil {
		return missing[T]("ExpandDeep", "children")
	}
	plan := stream.PlanOf(src)
	return loop.NewMachine(meta.Stage{Name: "ExpandDeep", Upstream: plan, Buffer: meta.Collects}, func(m *loop.Machine[T]) func() {
		path := []*loop.Inlet[T]{m.Open(plan, 0)}
		return func() {
			for m.Live() {
				last := len(path) - 1
				deepest := path[last]
				deepest.Follow(min(m.Room(), 1))
				switch {
				case deepest.Ready() && m.Wanted():
					below := children(deepest.Peek())
					m.Emit(deepest.Take())
					path = append(path, m.Open[T](below, 0))
				case !deepest.Done():
					return
				case last == 0:
					m.Close(nil)
				default:
					path[last], path = nil, path[:last]
				}
			}
		}
	})
}
