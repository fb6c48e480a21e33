package operators

import (
	"cmp"

	"golang.org/x/exp/constraints"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/stream"
)

// Number is any integer or floating-point type.
type Number interface {
	constraints.Integer | constraints.Float
}

// Sum sends the sum of the elements, which is 0 if there are none.
func Sum[N Number](src millrace.Publisher[N]) millrace.Publisher[N] {
	return fold(meta.Stage{Name: "Sum"}, src, func(r *stream.Relay[N]) func(N) bool {
		var sum N
		r.OnEnd = lastOnCompletion(r, &sum)
		return func(v N) bool {
			sum += v
			return true
		}
	})
}

// Min sends the least element, if there is one.
func Min[T cmp.Ordered](src millrace.Publisher[T]) millrace.Publisher[T] {
	return summarize("Min", src, func(v T) T { return v }, func(a, b T) T { return min(a, b) }, func(least T, _ int64) T { return least })
}

// Max sends the greatest element, if there is one.
func Max[T cmp.Ordered](src millrace.Publisher[T]) millrace.Publisher[T] {
	return summarize("Max", src, func(v T) T { return v }, func(a, b T) T { return max(a, b) }, func(greatest T, _ int64) T { return greatest })
}

// Average sends the mean of the elements, if there are any.
func Average[N Number](src millrace.Publisher[N]) millrace.Publisher[float64] {
	return summarize("Average", src, func(v N) float64 { return float64(v) }, func(sum float64, v N) float64 { return sum + float64(v) },
		func(sum float64, count int64) float64 { return sum / float64(count) })
}

// summarize is a fold that starts from the first element, and has no result without one.
func summarize[T, R any](name string, src millrace.Publisher[T], first func(T) R, add func(R, T) R, finish func(total R, count int64) R) millrace.Publisher[R] {
	return fold(meta.Stage{Name: name}, src, func(r *stream.Relay[R]) func(T) bool {
		var total R
		var count int64
		r.OnEnd = func(outcome error) error {
			if outcome == nil && count > 0 {
				r.Last(finish(total, count))
			} else if count > 0 {
				r.Scope().Lose(1)
			}
			return outcome
		}
		return func(v T) bool {
			if count++; count == 1 {
				total = first(v)
			} else {
				total = add(total, v)
			}
			return true
		}
	})
}
