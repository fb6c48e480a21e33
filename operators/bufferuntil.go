package operators

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/stream"
)

// BufferUntil ends a slice with each element that last accepts.
func BufferUntil[T any, S ~[]T](src millrace.Publisher[T], last func(T) bool) millrace.Publisher[S] {
	return bufferByTest[T, S]("BufferUntil", "last", src, last, true, cutAfter)
}

// BufferBefore starts a slice with each element that first accepts.
func BufferBefore[T any, S ~[]T](src millrace.Publisher[T], first func(T) bool) millrace.Publisher[S] {
	return bufferByTest[T, S]("BufferBefore", "first", src, first, true, cutBefore)
}

// BufferWhile sends each run of elements that keep accepts, and discards the others.
func BufferWhile[T any, S ~[]T](src millrace.Publisher[T], keep func(T) bool) millrace.Publisher[S] {
	return bufferByTest[T, S]("BufferWhile", "keep", src, keep, false, cutOut)
}

// BufferUntilChanged sends each run of elements that have the same key.
func BufferUntilChanged[T any, S ~[]T, K comparable](src millrace.Publisher[T], key func(T) K) millrace.Publisher[S] {
	if key == nil {
		return missing[S]("BufferUntilChanged", "key")
	}
	return bufferAtCuts[T, S]("BufferUntilChanged", src, cutBefore, func() func(T) bool {
		var current K
		return func(v T) bool {
			previous := current
			current = key(v)
			return current != previous
		}
	})
}

// A batchCut says where the element that divides two batches goes.
type batchCut int

const (
	cutAfter  batchCut = iota // at the end of the first
	cutBefore                 // at the start of the second
	cutOut                    // into neither
)

func bufferByTest[T any, S ~[]T](name, argument string, src millrace.Publisher[T], test func(T) bool, cutsOn bool, where batchCut) millrace.Publisher[S] {
	if test == nil {
		return missing[S](name, argument)
	}
	cuts := func(v T) bool { return test(v) == cutsOn }
	return bufferAtCuts[T, S](name, src, where, func() func(T) bool { return cuts })
}

func bufferAtCuts[T any, S ~[]T](name string, src millrace.Publisher[T], where batchCut, setup func() (cuts func(T) bool)) millrace.Publisher[S] {
	return stream.NewRelay(meta.Stage{Name: name, Buffer: meta.Collects}, stream.PlanOf(src), func(r *stream.Relay[S]) func(T) bool {
		var batch S
		cuts := setup()
		r.OnEnd = func(outcome error) error { return endBatch(r, batch, outcome) }
		return func(v T) bool {
			if !cuts(v) {
				batch = append(batch, v)
				return r.Keep()
			}
			full := batch
			switch batch = nil; where {
			case cutAfter:
				full = append(full, v)
			case cutBefore:
				batch = S{v}
			case cutOut:
				r.Drop(v)
			}
			return len(full) > 0 && r.Emit(full) || r.Keep()
		}
	})
}

// endBatch sends the unfinished batch on completion, and otherwise discards it.
func endBatch[T any, S ~[]T](r *stream.Relay[S], batch S, outcome error) error {
	if outcome != nil {
		r.Scope().DiscardAll(batch)
	} else if len(batch) > 0 {
		r.Last(batch)
	}
	return outcome
}
