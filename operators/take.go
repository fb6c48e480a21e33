package operators

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/queue"
	"github.com/millrace-go/millrace/internal/stream"
)

// TakeWhile completes at the first element that keep refuses, and discards it.
func TakeWhile[T any](src millrace.Publisher[T], keep func(T) bool) millrace.Publisher[T] {
	if keep == nil {
		return missing[T]("TakeWhile", "keep")
	}
	return transparent(meta.Stage{Name: "TakeWhile", MayEnd: true}, src, func(r *stream.Relay[T]) func(T) bool {
		return func(v T) bool {
			if keep(v) {
				return r.Emit(v)
			}
			r.Stop(nil)
			return r.Drop(v)
		}
	})
}

// TakeUntil completes after the first element that isLast accepts.
func TakeUntil[T any](src millrace.Publisher[T], isLast func(T) bool) millrace.Publisher[T] {
	if isLast == nil {
		return missing[T]("TakeUntil", "isLast")
	}
	return transparent(meta.Stage{Name: "TakeUntil", MayEnd: true}, src, func(r *stream.Relay[T]) func(T) bool {
		return func(v T) bool {
			last := isLast(v) // before the element belongs to the downstream
			taken := r.Emit(v)
			if last {
				r.Stop(nil)
			}
			return taken
		}
	})
}

// TakeLast sends the last n elements when src completes, and discards the others.
func TakeLast[T any](src millrace.Publisher[T], n int) millrace.Publisher[T] {
	if err := fault.Check("TakeLast").AtLeast("n", n, 0).Err; err != nil {
		return Error[T](err)
	}
	return unpack("TakeLast", fold(meta.Stage{Name: "KeepLast", Buffer: n}, src, func(r *stream.Relay[[]T]) func(T) bool {
		var held queue.FIFO[T]
		r.OnEnd = func(outcome error) error {
			if outcome == nil {
				r.Last(popAll(&held))
			} else {
				r.Scope().DiscardAll(popAll(&held))
			}
			return outcome
		}
		return func(v T) bool {
			if held.Push(v); held.Len() > n {
				r.Drop(held.Pop())
			}
			return true
		}
	}))
}
