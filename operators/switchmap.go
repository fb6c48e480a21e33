package operators

import (
	"math"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/engine"
	"github.com/millrace-go/millrace/internal/fault"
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
	s, err := configure(fault.Check(name).Given("fn", fn != nil), innerPrefetch, options, "Prefetch")
	if err != nil {
		return Error[R](err)
	}
	plan := engine.PlanOf(src)
	stage := engine.Stage{Name: name, Upstream: plan, Concurrency: 1, Buffer: min(s.prefetch, math.MaxInt-1) + 1}
	return engine.NewMachine(stage, func(m *engine.Machine[R]) func() {
		outer := m.OpenOuter(plan, 1)
		var inner *engine.Inlet[R]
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
				next := engine.PlanOf(fn(element))
				if outer.Skip(); m.Scope().Observed() {
					next = engine.ObserveInner(m.Scope(), element, next)
				}
				inner, fresh = m.Open(next, s.prefetch), true
			}
			if outer.Done() && (inner == nil || inner.Done()) && m.Live() {
				m.Close(nil)
			}
		}
	})
}
