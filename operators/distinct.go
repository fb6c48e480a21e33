package operators

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/stream"
)

// Distinct discards each element whose key it has seen before.
func Distinct[T any, K comparable](src millrace.Publisher[T], key func(T) K) millrace.Publisher[T] {
	if key == nil {
		return missing[T]("Distinct", "key")
	}
	return transparent(meta.Stage{Name: "Distinct", Buffer: meta.Collects}, src, func(r *stream.Relay[T]) func(T) bool {
		seen := map[K]struct{}{}
		r.OnEnd = func(outcome error) error {
			seen = nil
			return outcome
		}
		return func(v T) bool {
			before := len(seen)
			if seen[key(v)] = struct{}{}; len(seen) == before {
				return r.Drop(v)
			}
			return r.Emit(v)
		}
	})
}

// DistinctUntilChanged discards each element that has the key of the one before it.
func DistinctUntilChanged[T any, K comparable](src millrace.Publisher[T], key func(T) K) millrace.Publisher[T] {
	if key == nil {
		return missing[T]("DistinctUntilChanged", "key")
	}
	return transparent(meta.Stage{Name: "DistinctUntilChanged"}, src, func(r *stream.Relay[T]) func(T) bool {
		var last K
		begun := false
		return func(v T) bool {
			k := key(v)
			if begun && k == last {
				return r.Drop(v)
			}
			last, begun = k, true
			return r.Emit(v)
		}
	})
}

// DistinctUntilChangedFunc discards each element that equals the last one sent.
func DistinctUntilChangedFunc[T any](src millrace.Publisher[T], equal func(last, next T) bool) millrace.Publisher[T] {
	if equal == nil {
		return missing[T]("DistinctUntilChangedFunc", "equal")
	}
	return transparent(meta.Stage{Name: "DistinctUntilChangedFunc"}, src, func(r *stream.Relay[T]) func(T) bool {
		var last T
		begun := false
		return func(v T) bool {
			if begun && equal(last, v) {
				return r.Drop(v)
			}
			last, begun = v, true
			return r.Emit(v)
		}
	})
}
