package hub

import (
	"sync/atomic"

	"github.com/millrace-go/millrace/internal/loop"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/stream"
)

// Lossy returns a member's stream that never holds up its hub. It queues up to
// limit elements for a goroutine of the subscriber's own, plus the backlog that it
// finds, which comes in one burst. For each one beyond that it calls overflow with
// their count, and fails if that returns an error.
func Lossy[T any](name string, member *stream.Plan[T], limit int, backlog func() int, overflow func(dropped int64) error) *stream.Plan[T] {
	stage := meta.Stage{Name: name, Upstream: member, Buffer: limit}
	return loop.Hosted(stage, false, func(sc *scope.Scope, down stream.Receiver[T]) stream.Subscription {
		var queued atomic.Int64
		var dropped int64
		room := stream.Plus(int64(limit), int64(backlog()))
		admitted := stream.NewRelay(meta.Stage{Name: name}, member, func(r *stream.Relay[T]) func(T) bool {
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
		return loop.BufferAsync(admitted).Attach(sc, stream.Receiver[T]{Ender: down.Ender, Next: func(v T) bool {
			queued.Add(-1)
			return down.Next(v)
		}})
	})
}
