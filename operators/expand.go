package operators

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/engine"
	"github.com/millrace-go/millrace/internal/queue"
)

// Expand sends the elements of src and then, breadth first, those of the stream
// that children makes of each element sent.
func Expand[T any, P millrace.Publisher[T]](src millrace.Publisher[T], children func(T) P) millrace.Publisher[T] {
	if children == nil {
		return missing[T]("Expand", "children")
	}
	plan := engine.PlanOf(src)
	return engine.Sequence(engine.Stage{Name: "Expand", Upstream: plan, Concurrency: 1, Buffer: engine.Collects}, func() engine.Chooser[T] {
		var frontier queue.FIFO[*engine.Plan[T]]
		frontier.Push(plan)
		visit := func(v T) T {
			frontier.Push(engine.PlanOf[T](children(v)))
			return v
		}
		return func(turn engine.Turn) (*engine.Plan[T], error) {
			if turn.Err != nil || frontier.Len() == 0 {
				return nil, turn.Err
			}
			return engine.Map("Expand", frontier.Pop(), visit), nil
		}
	})
}

// ExpandDeep is [Expand], depth first.
func ExpandDeep[T any, P millrace.Publisher[T]](src millrace.Publisher[T], children func(T) P) millrace.Publisher[T] {
	if children == nil {
		return missing[T]("ExpandDeep", "children")
	}
	plan := engine.PlanOf(src)
	return engine.NewMachine(engine.Stage{Name: "ExpandDeep", Upstream: plan, Buffer: engine.Collects}, func(m *engine.Machine[T]) func() {
		path := []*engine.Inlet[T]{m.Open(plan, 0)}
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
