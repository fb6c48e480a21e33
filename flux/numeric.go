package flux

import (
	"cmp"

	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/operators"
)

// Number is any integer or floating-point type.
type Number = operators.Number

// Sum has the sum of the elements, or 0. Integers overflow as they do with +.
func Sum[N Number](f Flux[N]) mono.Mono[N] { return mono.From(operators.Sum(f)) }

// Min has the least element, as the built-in min finds it, or is empty.
func Min[T cmp.Ordered](f Flux[T]) mono.Mono[T] { return mono.From(operators.Min(f)) }

// Max has the greatest element, as the built-in max finds it, or is empty.
func Max[T cmp.Ordered](f Flux[T]) mono.Mono[T] { return mono.From(operators.Max(f)) }

// Average has the mean of the elements, summed as float64, or is empty.
func Average[N Number](f Flux[N]) mono.Mono[float64] { return mono.From(operators.Average(f)) }
