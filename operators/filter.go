package operators

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/stream"
)

// Filter sends the elements that keep accepts, and discards the others.
func Filter[T any](src millrace.Publisher[T], keep func(T) bool) millrace.Publisher[T] {
	if keep == nil {
		return missing[T]("Filter", "keep")
	}
	return stream.Filter("Filter", stream.PlanOf(src), keep)
}

// Take sends the first n elements, then cancels src and completes. It never
// requests more than n, and with 0 it does not start src.
func Take[T any](src millrace.Publisher[T], n int) millrace.Publisher[T] {
	if err := fault.Check("Take").AtLeast("n", n, 0).Err; err != nil {
		return Error[T](err)
	}
	if n == 0 {
		return Empty[T]()
	}
	limit := int64(n)
	return stream.NewRelay(meta.Stage{Name: "Take", MayEnd: true}, stream.PlanOf(src), func(r *stream.Relay[T]) func(T) bool {
		r.OnRequest = func(n, before int64) int64 { return max(0, min(n, limit-before)) }
		left := limit
		return func(v T) bool {
			taken := r.Emit(v)
			if left--; left == 0 {
				r.Stop(nil)
			} else if !taken {
				r.Request(1) // and not false, which would ask past the limit
			}
			return true
		}
	})
}
