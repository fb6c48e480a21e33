package operators

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/queue"
	"github.com/millrace-go/millrace/internal/stages"
	"github.com/millrace-go/millrace/internal/stream"
)

// Reduce folds the elements into seed, and sends the result when src completes.
// If it does not, a result that has taken in an element is discarded.
func Reduce[T, A any](src millrace.Publisher[T], seed A, fn func(A, T) A) millrace.Publisher[A] {
	if fn == nil {
		return missing[A]("Reduce", "fn")
	}
	return fold(meta.Stage{Name: "Reduce"}, src, func(r *stream.Relay[A]) func(T) bool {
		result, begun := seed, false
		r.OnEnd = func(outcome error) error {
			if outcome == nil || begun {
				r.Last(result)
			}
			return outcome
		}
		return func(v T) bool {
			result, begun = fn(result, v), true
			return true
		}
	})
}

// CollectList sends all the elements as one slice, which is never nil.
func CollectList[T any, S ~[]T](src millrace.Publisher[T]) millrace.Publisher[S] {
	plan := stream.PlanOf(src)
	return fold(meta.Stage{Name: "CollectList", Buffer: meta.Collects}, plan, func(r *stream.Relay[S]) func(T) bool {
		list := S{}
		r.Above = stream.Collecting(r.Scope(), plan)
		r.OnEnd = func(outcome error) error {
			if outcome == nil {
				r.Last(list)
			} else {
				r.Scope().DiscardAll(list)
			}
			return outcome
		}
		return func(v T) bool {
			list = queue.Append(list, v)
			return true
		}
	})
}

// fold is a relay that reads all of src once its one result is requested. It
// gives that result with Last.
func fold[T, R any](stage meta.Stage, src millrace.Publisher[T], setup func(*stream.Relay[R]) func(T) bool) millrace.Publisher[R] {
	return stages.Fold(stage, stream.PlanOf(src), setup)
}

// foldFromFirst is a fold whose seed is the first element. It is empty if src is, and
// discards its result if src does not complete.
func foldFromFirst[T any](stage meta.Stage, src millrace.Publisher[T], combine func(r *stream.Relay[T], result, v T) T) millrace.Publisher[T] {
	return fold(stage, src, func(r *stream.Relay[T]) func(T) bool {
		var result T
		begun := false
		r.OnEnd = func(outcome error) error {
			if begun {
				r.Last(result)
			}
			return outcome
		}
		return func(v T) bool {
			if begun {
				v = combine(r, result, v)
			}
			result, begun = v, true
			return true
		}
	})
}
