package operators

import (
	"context"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/loop"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/observe"
	"github.com/millrace-go/millrace/internal/rule"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/single"
	"github.com/millrace-go/millrace/internal/stream"
)

// MapAsync calls fn for up to concurrency elements at a time, on goroutines of
// its own, and sends the results in order. It takes [DelayErrors].
func MapAsync[T, R any](src millrace.Publisher[T], fn func(context.Context, T) (R, error), concurrency int, options ...Option) millrace.Publisher[R] {
	return mapAsync("MapAsync", src, fn, concurrency, true, options)
}

// MapAsyncUnordered is [MapAsync] that sends each result as soon as it is there.
func MapAsyncUnordered[T, R any](src millrace.Publisher[T], fn func(context.Context, T) (R, error), concurrency int, options ...Option) millrace.Publisher[R] {
	return mapAsync("MapAsyncUnordered", src, fn, concurrency, false, options)
}

func mapAsync[T, R any](name string, src millrace.Publisher[T], fn func(context.Context, T) (R, error), concurrency int, ordered bool, options []Option) millrace.Publisher[R] {
	settings, err := rule.Configure(fault.Check(name).Given("fn", fn != nil).AtLeast("concurrency", concurrency, 1), 1, options, "DelayErrors")
	if err != nil {
		return Error[R](err)
	}
	plan, how := stream.PlanOf(src), &flattening{Settings: settings, limit: concurrency, ordered: ordered}
	return loop.NewMachine(how.stage(name, plan, concurrency, meta.Patient), func(m *loop.Machine[R]) func() {
		f, sc := new(flattener), m.Scope()
		outer, consumer := m.OpenOuter(plan, concurrency)
		fn := callsOf(sc, fn)
		f.consumer = consumer
		return f.open(how, &m.Loop, m.State(), outer.State(), func() {
			if f.idle == nil {
				s := &callSlot[T, R]{out: &m.Outlet}
				s.call.Attach(&m.Loop)
				f.add(&s.slot, s, s.call.State())
			}
			free, sc := f.acquire(sc)
			s, _ := free.typed.(*callSlot[T, R])
			s.call.Run(s.caller.Start(sc, fn, outer.Take(), &s.call))
		})
	})
}

// A callSlot is a slot of a MapAsync.
type callSlot[T, R any] struct {
	slot   slot
	out    *loop.Outlet[R]
	call   loop.Call[R]
	caller single.Caller[T, R]
}

func (s *callSlot[T, R]) send() { s.out.Emit(s.call.Take()) }

// callsOf prepares a stage of sc to call fn on goroutines.
func callsOf[T, R any](sc *scope.Scope, fn func(context.Context, T) (R, error)) func(context.Context, T) (R, error) {
	sc.ShareGoroutines()
	if sc.Observed() {
		return observe.Calls(sc, fn)
	}
	return fn
}
