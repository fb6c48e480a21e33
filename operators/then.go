package operators

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/stages"
	"github.com/millrace-go/millrace/internal/stream"
)

// StartWith sends the given elements, and then those of src.
func StartWith[T any](src millrace.Publisher[T], elements []T) millrace.Publisher[T] {
	plan := stream.PlanOf(src)
	return stages.InOrder(meta.Stage{Name: "StartWith", Upstream: plan, Keeps: meta.Inline | meta.Patient}, stream.PlanOf(FromSlice(elements)), plan)
}

// ConcatWith runs next when src has completed.
func ConcatWith[T any](src, next millrace.Publisher[T]) millrace.Publisher[T] {
	return followedBy("ConcatWith", stream.PlanOf(src), stream.PlanOf(next))
}

// Then discards the elements of src, and runs next when it has completed.
func Then[T, R any](src millrace.Publisher[T], next millrace.Publisher[R]) millrace.Publisher[R] {
	return followedBy("Then", ignoring[T, R]("IgnoreElements", src, true), stream.PlanOf(next))
}

// ThenEmpty is [Then] that discards the elements of next too.
func ThenEmpty[T, U any](src millrace.Publisher[T], next millrace.Publisher[U]) millrace.Publisher[struct{}] {
	return Then(src, ignoring[U, struct{}]("IgnoreElements", next, true))
}

func followedBy[T any](name string, first, second *stream.Plan[T]) *stream.Plan[T] {
	return stages.InOrder(meta.Stage{Name: name, Upstream: first, Others: []meta.Node{second}}, first, second)
}

// IgnoreElements discards every element, and passes on only the end.
func IgnoreElements[T any](src millrace.Publisher[T]) millrace.Publisher[T] {
	return ignoring[T, T]("IgnoreElements", src, true)
}

// ignoring needs no demand to run src to its end, for it sends nothing.
func ignoring[T, R any](name string, src millrace.Publisher[T], discards bool) *stream.Plan[R] {
	return transparent(meta.Stage{Name: name, Traits: meta.Single}, src, func(r *stream.Relay[R]) func(T) bool {
		r.OnRequest = requestAtOnce
		return func(v T) bool { return !discards || r.Drop(v) }
	})
}

func requestAtOnce(_, _ int64) int64 { return millrace.Unbounded }

// SwitchIfEmpty runs other if src completes with no element.
func SwitchIfEmpty[T any](src, other millrace.Publisher[T]) millrace.Publisher[T] {
	return switchIfEmpty("SwitchIfEmpty", src, stream.PlanOf(other))
}

// DefaultIfEmpty sends fallback if src completes with no element.
func DefaultIfEmpty[T any](src millrace.Publisher[T], fallback T) millrace.Publisher[T] {
	return switchIfEmpty("DefaultIfEmpty", src, stream.Just(fallback))
}

func switchIfEmpty[T any](name string, src millrace.Publisher[T], other *stream.Plan[T]) *stream.Plan[T] {
	plan := stream.PlanOf(src)
	return stages.Sequence(meta.Stage{Name: name, Upstream: plan, Others: []meta.Node{other}}, func() stages.Chooser[T] {
		empty := true // Turn.Emitted leaves out what a filter below has dropped
		return func(progress stages.Progress) (*stream.Plan[T], error) {
			switch {
			case progress.Index == 0:
				return stream.Map(name, plan, func(v T) T {
					empty = false
					return v
				}), nil
			case progress.Index == 1 && progress.Err == nil && empty:
				return other, nil
			}
			return nil, progress.Err
		}
	})
}
