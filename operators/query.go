package operators

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/stream"
)

// Count sends the number of elements, which it discards.
func Count[T any](src millrace.Publisher[T]) millrace.Publisher[int64] {
	return fold(meta.Stage{Name: "Count"}, src, func(r *stream.Relay[int64]) func(T) bool {
		var count int64
		r.OnEnd = lastOnCompletion(r, &count)
		return func(v T) bool {
			count++
			return r.Drop(v)
		}
	})
}

// All sends whether test accepts every element. It stops at the first that it refuses.
func All[T any](src millrace.Publisher[T], test func(T) bool) millrace.Publisher[bool] {
	return searchFor("All", src, test, false)
}

// Any sends whether test accepts an element. It stops at the first that it does.
func Any[T any](src millrace.Publisher[T], test func(T) bool) millrace.Publisher[bool] {
	return searchFor("Any", src, test, true)
}

// HasElement sends whether an element equals value.
func HasElement[T comparable](src millrace.Publisher[T], value T) millrace.Publisher[bool] {
	return searchFor("HasElement", src, func(v T) bool { return v == value }, true)
}

// HasElements sends whether src has an element. It requests only one.
func HasElements[T any](src millrace.Publisher[T]) millrace.Publisher[bool] {
	return searchFor("HasElements", Next(src), func(T) bool { return true }, true)
}

// searchFor sends decisive as soon as test gives that, and otherwise its opposite.
func searchFor[T any](name string, src millrace.Publisher[T], test func(T) bool, decisive bool) millrace.Publisher[bool] {
	if test == nil {
		return missing[bool](name, "test")
	}
	return fold(meta.Stage{Name: name, MayEnd: true}, src, func(r *stream.Relay[bool]) func(T) bool {
		answer := !decisive
		r.OnEnd = lastOnCompletion(r, &answer)
		return func(v T) bool {
			if answer = test(v); answer == decisive {
				r.Stop(nil)
			}
			r.Drop(v)
			return true
		}
	})
}

// lastOnCompletion sends result only if the upstream completes. Otherwise what it has summed up is lost.
func lastOnCompletion[R comparable](r *stream.Relay[R], result *R) func(error) error {
	initial := *result
	return func(outcome error) error {
		if outcome == nil {
			r.Last(*result)
		} else if *result != initial {
			r.Scope().Lose(1)
		}
		return outcome
	}
}
