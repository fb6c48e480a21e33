package stages

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/stream"
)

// Fold returns a relay that takes all of src once there is demand, and sends at most one element.
func Fold[T, R any](stage meta.Stage, src *stream.Plan[T], setup func(*stream.Relay[R]) func(T) bool) *stream.Plan[R] {
	stage.Traits |= meta.Single
	return stream.NewRelay(stage, src, func(r *stream.Relay[R]) func(T) bool {
		r.Transparent, r.OnRequest = true, requestAll
		return setup(r)
	})
}

func requestAll(n, _ int64) int64 { return stream.Times(n, millrace.Unbounded) }

// Next cancels src at its first element, and sends that once src has released what it holds.
func Next[T any](src *stream.Plan[T]) *stream.Plan[T] {
	return stream.NewRelay(meta.Stage{Name: "Next", Traits: meta.Single, MayEnd: true}, src, func(r *stream.Relay[T]) func(T) bool {
		r.Transparent = true
		r.OnRequest = func(n, before int64) int64 { return max(0, min(n, 1-before)) }
		return func(v T) bool {
			r.Last(v)
			r.Stop(nil)
			return true
		}
	})
}
