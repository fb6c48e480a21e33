package operators

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/rule"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/stages"
	"github.com/millrace-go/millrace/internal/stream"
)

// HandleEach lets fn send at most one result for each element, and end the
// stream. An element that gives no result is discarded.
func HandleEach[T, R any](src millrace.Publisher[T], fn func(v T, emit func(R)) (more bool, err error)) millrace.Publisher[R] {
	if fn == nil {
		return missing[R]("Handle", "fn")
	}
	return transparent(meta.Stage{Name: "Handle", MayEnd: true}, src, func(r *stream.Relay[R]) func(T) bool {
		var emitted rule.Emitted[R]
		emit := emitted.Add
		r.OnEnd = func(outcome error) error {
			emitted.Discard(r.Scope()) // fn emitted them and then panicked
			return outcome
		}
		return func(v T) (taken bool) {
			more, err := fn(v, emit)
			result, err := emitted.Take(err)
			if err == nil {
				if taken = r.Emit(result); !more {
					r.Stop(nil)
				}
				return taken
			}
			reason, failure := rule.Judge(r.Scope(), err)
			dropped := emitted.IsEmpty()
			defer emitted.Discard(r.Scope())
			if failure != nil || !more && reason != millrace.DiscardSkipped {
				r.Stop(failure)
			}
			if dropped { // last, or a Goexit within Stop would discard it again
				r.Scope().DiscardAs(v, reason)
			}
			return false
		}
	})
}

// MapNotNull sends the results that fn reports true for, and discards the other elements.
func MapNotNull[T, R any](src millrace.Publisher[T], fn func(T) (R, bool)) millrace.Publisher[R] {
	if fn == nil {
		return missing[R]("MapNotNull", "fn")
	}
	return stream.Apply[T, R]("MapNotNull", stream.PlanOf(src), rule.MapSome[T, R](fn))
}

// OfType sends the elements whose dynamic type is or implements R, and discards the others.
func OfType[R, T any](src millrace.Publisher[T]) millrace.Publisher[R] {
	return stream.Apply[T, R]("OfType", stream.PlanOf(src), rule.Assert[T, R]{})
}

// Cast is [OfType] that fails with ErrInvalidArgument at an element of another type.
func Cast[R, T any](src millrace.Publisher[T]) millrace.Publisher[R] {
	return stream.Apply[T, R]("Cast", stream.PlanOf(src), rule.Assert[T, R]{Strict: true})
}

// Indexed is an element with its place in the stream, from 0.
type Indexed[T any] struct {
	Index int64
	Value T
}

// Index sends each element with its place.
func Index[T any, I Indexed[T]](src millrace.Publisher[T]) millrace.Publisher[I] {
	return transparent(meta.Stage{Name: "Index"}, src, func(r *stream.Relay[I]) func(T) bool {
		index := int64(-1)
		return func(v T) bool {
			index++
			return r.Emit(I(Indexed[T]{index, v}))
		}
	})
}

// Scan sends seed, and then the running result after each element.
func Scan[T, A any](src millrace.Publisher[T], seed A, fn func(A, T) A) millrace.Publisher[A] {
	if fn == nil {
		return missing[A]("Scan", "fn")
	}
	running := transparent(meta.Stage{Name: "Accumulate"}, src, func(r *stream.Relay[A]) func(T) bool {
		result := seed
		return func(v T) bool {
			result = fn(result, v)
			return r.Emit(result)
		}
	})
	return stages.InOrder(meta.Stage{Name: "Scan", Upstream: running, Keeps: meta.Inline | meta.Patient}, stream.Just(seed), running)
}

// ScanWith is [Scan] with a new seed for each subscription.
func ScanWith[T, A any](src millrace.Publisher[T], seed func() A, fn func(A, T) A) millrace.Publisher[A] {
	return seeded("ScanWith", src, seed, fn, Scan)
}

func seeded[T, A any](name string, src millrace.Publisher[T], seed func() A, fn func(A, T) A, operator func(millrace.Publisher[T], A, func(A, T) A) millrace.Publisher[A]) millrace.Publisher[A] {
	if err := fault.Check(name).Given("seed", seed != nil).Given("fn", fn != nil).Err; err != nil {
		return Error[A](err)
	}
	plan := stream.PlanOf(src)
	return deferAs(meta.Stage{Name: name, Upstream: plan}, func(*scope.Scope) millrace.Publisher[A] { return operator(plan, seed(), fn) })
}

// FlatMapIterable sends the elements of the slice that fn makes of each element.
func FlatMapIterable[T, R any](src millrace.Publisher[T], fn func(T) []R) millrace.Publisher[R] {
	if fn == nil {
		return missing[R]("FlatMapIterable", "fn")
	}
	return stages.Spread("FlatMapIterable", stream.PlanOf(src), fn)
}

func unpack[T any](name string, src millrace.Publisher[[]T]) millrace.Publisher[T] {
	return stages.Spread(name, stream.PlanOf(src), func(all []T) []T { return all })
}

// Sort sends all the elements in the order of compare, when src completes.
func Sort[T any](src millrace.Publisher[T], compare func(a, b T) int) millrace.Publisher[T] {
	if compare == nil {
		return missing[T]("Sort", "compare")
	}
	return unpack("Sort", CollectSortedList[T, []T](src, compare))
}

// Hide passes everything on. It changes no result.
func Hide[T any](src millrace.Publisher[T]) millrace.Publisher[T] {
	return stream.Map("Hide", stream.PlanOf(src), func(v T) T { return v })
}
