package operators

import (
	"math"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/loop"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/observe"
	"github.com/millrace-go/millrace/internal/rule"
	"github.com/millrace-go/millrace/internal/stream"
)

// SwitchMap runs the stream of each element until the next element comes. It takes [Prefetch].
func SwitchMap[T, R any, P millrace.Publisher[R]](src millrace.Publisher[T], fn func(T) P, options ...Option) millrace.Publisher[R] {
	return switchMap("SwitchMap", src, fn, options)
}

// SwitchOnNext is [SwitchMap] for a stream of streams.
func SwitchOnNext[T any, P millrace.Publisher[T]](src millrace.Publisher[P], options ...Option) millrace.Publisher[T] {
	return switchMap("SwitchOnNext", src, func(inner P) P { return inner }, options)
}

func switchMap[T, R any, P millrace.Publisher[R]](name string, src millrace.Publisher[T], fn func(T) P, options []Option) millrace.Publisher[R] {
	s, err := rule.Configure(fault.Check(name).Given("fn", fn != nil), innerPrefetch, options, "Prefetch")
	if err != nil {
		return Error[R](err)
	}
	plan := stream.PlanOf(src)
	stage := meta.Stage{Name: name, Upstream: plan, Concurrency: 1, Buffer: min(s.Prefetch, math.MaxInt-1) + 1}
	return loop.NewMachine(stage, func(m *loop.Machine[R]) func() {
		outer, _ := m.OpenOuter(plan, 0)
		outer.Request(1)
		var inner *loop.Inlet[R]
		fresh := false // inner has not yet sent all that it has at hand
		return func() {
			for m.Live() {
				if inner != nil {
					inner.Forward(&m.Outlet)
					fresh = fresh && !inner.Done() && (m.Starting() || m.Interrupted())
				}
				if fresh || !outer.Ready() || !m.Live() {
					break
				}
				if inner != nil {
					inner.Cancel()
				}
				element := outer.Peek()
				next := stream.PlanOf(fn(element))
				outer.Skip()
				outer.Request(1)
				next = stream.Marked(next, observe.InnerMark(m.Scope(), element))
				inner, fresh = m.Open(next, s.Prefetch), true
			}
			if outer.Done() && (inner == nil || inner.Done()) && m.Live() {
				m.Close(nil)
			}
		}
	})
}
