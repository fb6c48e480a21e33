package operators

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/stream"
)

// ReduceFromFirst is [Reduce] whose seed is the first element. It is empty if src is.
func ReduceFromFirst[T any](src millrace.Publisher[T], fn func(T, T) T) millrace.Publisher[T] {
	if fn == nil {
		return missing[T]("ReduceFromFirst", "fn")
	}
	return foldFromFirst(meta.Stage{Name: "ReduceFromFirst"}, src, func(_ *stream.Relay[T], result, v T) T { return fn(result, v) })
}

// ScanFromFirst is [Scan] whose seed is the first element.
func ScanFromFirst[T any](src millrace.Publisher[T], fn func(T, T) T) millrace.Publisher[T] {
	if fn == nil {
		return missing[T]("ScanFromFirst", "fn")
	}
	return transparent(meta.Stage{Name: "ScanFromFirst"}, src, func(r *stream.Relay[T]) func(T) bool {
		var result T
		begun := false
		return func(v T) bool {
			if begun {
				v = fn(result, v)
			}
			result, begun = v, true
			return r.Emit(v)
		}
	})
}
