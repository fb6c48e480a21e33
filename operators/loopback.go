package operators

import (
	"fmt"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/engine"
)

// A loopback is the stream that a Machine hands to a user's function, and whose
// transformed result it reads back. It takes one subscriber.
type loopback[T any] struct {
	out    *engine.Outlet[T] // nil until it has started
	closed bool
}

func (l *loopback[T]) stream(name string, core *engine.Core) *engine.Plan[T] {
	return engine.Wire(engine.Stage{Name: name}, func(_ *engine.Scope, down engine.Sink[T]) engine.Subscription {
		out := engine.NewOutlet(core, down)
		out.OnSignal = func() {
			if l.out == nil {
				l.out = out
			}
			if l.out != out {
				out.End(fmt.Errorf("%w: %s: the stream given to fn takes only one subscriber", millrace.ErrInvalidArgument, name))
			} else if l.closed || out.Cancelled() {
				out.End(engine.ErrCancelled)
			}
		}
		return out.Line()
	})
}

func (l *loopback[T]) close() {
	if l.closed = true; l.out != nil {
		l.out.End(engine.ErrCancelled)
	}
}

// passOn forwards what in has, and asks it for no more than out wants.
func passOn[T any](in *engine.Inlet[T], out *engine.Outlet[T]) {
	for in.Follow(out.Room()); in.Ready() && out.Wanted(); in.Follow(out.Room()) {
		in.Forward(out)
	}
}

// passOnLimit is the most that passOn holds, whatever the demand.
const passOnLimit = 256
