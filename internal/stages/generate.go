package stages

import (
	"context"

	"github.com/millrace-go/millrace/internal/loop"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/stream"
)

// Generate returns the Plan that calls a function once for each element that is
// wanted, until it reports no more. Setup makes that function for one
// subscription, as part of attaching.
func Generate[T any](stage meta.Stage, setup func() func(context.Context) (v T, more bool, err error)) *stream.Plan[T] {
	stage.Traits |= meta.Inline | meta.Blocking
	name, volatile := stage.Name, stage.Traits&meta.Volatile != 0 // or the closure would copy all of stage
	return loop.NewMachine(stage, func(m *loop.Machine[T]) func() {
		next, sc := setup(), m.Scope()
		if volatile {
			m.OnStart = func() { sc.CannotReplay(name) }
		}
		asked := false
		return func() {
			if !asked && m.Wanted() {
				asked = true
				sc.MayWait()
			}
			for budget := loop.Budget; m.Wanted(); budget-- {
				if budget == 0 {
					m.Pause()
					return
				}
				switch v, more, err := next(sc); {
				case err != nil:
					if _, failure := sc.Judge(err); failure != nil {
						m.Close(failure)
					}
				case more:
					offer(m, v)
				default:
					m.Close(nil)
				}
			}
		}
	})
}

// offer emits v, unless the downstream cancelled while it was being made. A
// drain is no such case: it still wants what has left the outside world.
func offer[T any](m *loop.Machine[T], v T) {
	if m.Live() || !m.Closed() && m.Room() > 0 && m.Scope().Draining() {
		m.Emit(v)
	} else {
		m.Scope().Discard(v)
	}
}
