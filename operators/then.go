package operators

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/engine"
)

// inTurn runs the plans one after another, until one fails.
func inTurn[T any](stage engine.Stage, plans ...*engine.Plan[T]) *engine.Plan[T] {
	choose := func(turn engine.Turn) (*engine.Plan[T], error) {
		if turn.Err != nil || turn.Index == len(plans) {
			return nil, turn.Err
		}
		return plans[turn.Index], nil
	}
	return engine.Turns(stage, choose)
}

// StartWith sends the given elements, and then those of src.
func StartWith[T any](src millrace.Publisher[T], elements []T) millrace.Publisher[T] {
	plan := engine.PlanOf(src)
	return inTurn(engine.Stage{Name: "StartWith", Upstream: plan}, engine.PlanOf(FromSlice(elements)), plan)
}

// ConcatWith runs next when src has completed.
func ConcatWith[T any](src, next millrace.Publisher[T]) millrace.Publisher[T] {
	return followedBy("ConcatWith", engine.PlanOf(src), engine.PlanOf(next))
}

// Then discards the elements of src, and runs next when it has completed.
func Then[T, R any](src millrace.Publisher[T], next millrace.Publisher[R]) millrace.Publisher[R] {
	return followedBy("Then", ignoring[T, R]("IgnoreElements", src, true), engine.PlanOf(next))
}

// ThenEmpty is [Then] that discards the elements of next too.
func ThenEmpty[T, U any](src millrace.Publisher[T], next millrace.Publisher[U]) millrace.Publisher[struct{}] {
	return Then(src, ignoring[U, struct{}]("IgnoreElements", next, true))
}

func followedBy[T any](name string, first, second *engine.Plan[T]) *engine.Plan[T] {
	return inTurn(engine.Stage{Name: name, Upstream: first, Others: []engine.Node{second}}, first, second)
}

// IgnoreElements discards every element, and passes on only the end.
func IgnoreElements[T any](src millrace.Publisher[T]) millrace.Publisher[T] {
	return ignoring[T, T]("IgnoreElements", src, true)
}

// ignoring needs no demand to run src to its end, for it sends nothing.
func ignoring[T, R any](name string, src millrace.Publisher[T], discards bool) *engine.Plan[R] {
	return transparent(engine.Stage{Name: name, Traits: engine.Single}, src, func(r *engine.Relay[R]) func(T) bool {
		r.OnRequest = requestAtOnce
		return func(v T) bool { return !discards || r.Drop(v) }
	})
}

func requestAtOnce(_, _ int64) int64 { return millrace.Unbounded }

// SwitchIfEmpty runs other if src completes with no element.
func SwitchIfEmpty[T any](src, other millrace.Publisher[T]) millrace.Publisher[T] {
	return switchIfEmpty("SwitchIfEmpty", src, engine.PlanOf(other))
}

// DefaultIfEmpty sends fallback if src completes with no element.
func DefaultIfEmpty[T any](src millrace.Publisher[T], fallback T) millrace.Publisher[T] {
	return switchIfEmpty("DefaultIfEmpty", src, engine.Just(fallback))
}

func switchIfEmpty[T any](name string, src millrace.Publisher[T], other *engine.Plan[T]) *engine.Plan[T] {
	plan := engine.PlanOf(src)
	return engine.Sequence(engine.Stage{Name: name, Upstream: plan, Others: []engine.Node{other}}, func() engine.Chooser[T] {
		empty := true // Turn.Emitted leaves out what a filter below has dropped
		return func(turn engine.Turn) (*engine.Plan[T], error) {
			switch {
			case turn.Index == 0:
				return engine.Map(name, plan, func(v T) T {
					empty = false
					return v
				}), nil
			case turn.Index == 1 && turn.Err == nil && empty:
				return other, nil
			}
			return nil, turn.Err
		}
	})
}
