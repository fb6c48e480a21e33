package hub

import (
	"sync/atomic"

	"github.com/millrace-go/millrace/internal/engine"
)

// Lossy returns a member's stream that never holds up its hub. It queues up to
// limit elements for a goroutine of the subscriber's own, plus the backlog that it
// finds, which comes in one burst. For each one beyond that it calls overflow with
// their count, and fails if that returns an error.
func Lossy[T any](name string, member *engine.Plan[T], limit int, backlog func() int, overflow func(dropped int64) error) *engine.Plan[T] {
	stage := engine.Stage{Name: name, Upstream: member, Buffer: limit}
	return engine.Hosted(stage, false, func(scope *engine.Scope, down engine.Sink[T]) engine.Subscription {
		var queued atomic.Int64
		var dropped int64
		room := engine.Plus(int64(limit), int64(backlog()))
		admitted := engine.NewRelay(engine.Stage{Name: name}, member, func(r *engine.Relay[T]) func(T) bool {
			return func(v T) bool {
				if queued.Load() < room {
					queued.Add(1)
					return r.Emit(v)
				}
				dropped++
				if err := overflow(dropped); err != nil {
					r.Stop(err)
				}
				return r.Drop(v)
			}
		})
		return engine.Spool(admitted).Attach(scope, engine.Sink[T]{Ender: down.Ender, Next: func(v T) bool {
			queued.Add(-1)
			return down.Next(v)
		}})
	})
}
