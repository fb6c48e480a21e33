package operators

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/stages"
	"github.com/millrace-go/millrace/internal/stream"
)

// FilterWhen sends each element for which the stream that keep makes starts with true.
func FilterWhen[T any, P millrace.Publisher[bool]](src millrace.Publisher[T], keep func(T) P) millrace.Publisher[T] {
	if keep == nil {
		return missing[T]("FilterWhen", "keep")
	}
	return stages.ConcatMap("FilterWhen", stream.PlanOf(src), func(v T) *stream.Plan[T] {
		return heldUntil(v, Next[bool](keep(v)), false, func(verdict bool) bool { return verdict })
	})
}

// DelayUntil sends each element when the stream that trigger makes of it has completed.
func DelayUntil[T, U any, P millrace.Publisher[U]](src millrace.Publisher[T], trigger func(T) P) millrace.Publisher[T] {
	if trigger == nil {
		return missing[T]("DelayUntil", "trigger")
	}
	return stages.ConcatMap("DelayUntil", stream.PlanOf(src), func(v T) *stream.Plan[T] {
		return heldUntil(v, trigger(v), true, func(U) bool { return true })
	})
}

// heldUntil sends v when trigger completes, if it passes: as given, or as judged
// by the trigger's last element. Otherwise it discards v.
func heldUntil[T, U any](v T, trigger millrace.Publisher[U], passes bool, judge func(U) bool) *stream.Plan[T] {
	return stream.PlanOf(fold(meta.Stage{Name: "Hold", Buffer: 1}, trigger, func(r *stream.Relay[T]) func(U) bool {
		r.OnEnd = func(outcome error) error {
			if passes {
				r.Last(v)
			} else {
				r.Drop(v)
			}
			return outcome
		}
		return func(signal U) bool {
			passes = judge(signal)
			return true
		}
	}))
}
