package operators

import (
	"slices"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/loop"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/stream"
)

// BufferSliding starts a slice of size elements at every step-th element.
func BufferSliding[T any, S ~[]T](src millrace.Publisher[T], size, step int) millrace.Publisher[S] {
	if err := fault.Check("BufferSliding").AtLeast("size", size, 1).AtLeast("step", step, 1).Err; err != nil {
		return Error[S](err)
	}
	plan := stream.PlanOf(src)
	return loop.NewMachine(meta.Stage{Name: "BufferSliding", Upstream: plan, Buffer: size}, func(m *loop.Machine[S]) func() {
		in := m.Open(plan, 0)
		var window S
		var delivered, gap int // elements at the front of window that were sent; elements still to skip
		m.OnClose = func(error) { m.Scope().DiscardAll(window[delivered:]) }
		return func() {
			for m.Wanted() {
				in.Follow(int64(size - len(window)))
				switch {
				case len(window) == size || in.Done() && len(window) > 0:
					full := slices.Clone(window)
					window = slices.Delete(window, 0, min(step, len(window)))
					delivered, gap = len(window), step-size
					m.Emit(full)
				case !in.Ready():
					if in.Done() {
						m.Close(nil)
					}
					return
				case gap > 0:
					gap--
					m.Scope().Drop(in.Take())
				default:
					window = append(window, in.Take())
				}
			}
			if in.Done() && len(window) == 0 && m.Live() {
				m.Close(nil)
			}
		}
	})
}
