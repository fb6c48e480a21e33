package operators

import (
	"fmt"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/loop"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/stream"
)

// A loopback is the stream that a Machine hands to a user's function, and whose
// transformed result it reads back. It takes one subscriber.
type loopback[T any] struct {
	out    *loop.Outlet[T] // nil until it has started
	closed bool
}

func (l *loopback[T]) stream(name string, lp *loop.Loop) *stream.Plan[T] {
	return stream.Wire(meta.Stage{Name: name}, func(_ *scope.Scope, down stream.Receiver[T]) stream.Subscription {
		out := loop.NewOutlet(lp, down)
		out.OnSignal = func() {
			if l.out == nil {
				l.out = out
			}
			if l.out != out {
				out.End(fmt.Errorf("%w: %s: the stream given to fn takes only one subscriber", millrace.ErrInvalidArgument, name))
			} else if l.closed || out.Cancelled() {
				out.End(scope.ErrCancelled)
			}
		}
		return out.Subscription()
	})
}

func (l *loopback[T]) close() {
	if l.closed = true; l.out != nil {
		l.out.End(scope.ErrCancelled)
	}
}

// passOn forwards what in has, and asks it for no more than out wants.
func passOn[T any](in *loop.Inlet[T], out *loop.Outlet[T]) {
	for in.Follow(out.Room()); in.Ready() && out.Wanted(); in.Follow(out.Room()) {
		in.Forward(out)
	}
}

// passOnLimit is the most that passOn holds, whatever the demand.
const passOnLimit = 256
