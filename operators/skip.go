package operators

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/queue"
	"github.com/millrace-go/millrace/internal/stream"
)

// Skip discards the first n elements.
func Skip[T any](src millrace.Publisher[T], n int) millrace.Publisher[T] {
	if err := fault.Check("Skip").AtLeast("n", n, 0).Err; err != nil {
		return Error[T](err)
	}
	return skipUntil("Skip", src, func(_ T, skipped int) bool { return skipped == n })
}

// SkipWhile discards elements up to the first that skip refuses.
func SkipWhile[T any](src millrace.Publisher[T], skip func(T) bool) millrace.Publisher[T] {
	if skip == nil {
		return missing[T]("SkipWhile", "skip")
	}
	return skipUntil("SkipWhile", src, func(v T, _ int) bool { return !skip(v) })
}

// SkipUntil discards the elements before the first that start accepts.
func SkipUntil[T any](src millrace.Publisher[T], start func(T) bool) millrace.Publisher[T] {
	if start == nil {
		return missing[T]("SkipUntil", "start")
	}
	return skipUntil("SkipUntil", src, func(v T, _ int) bool { return start(v) })
}

func skipUntil[T any](name string, src millrace.Publisher[T], start func(v T, skipped int) bool) millrace.Publisher[T] {
	return transparent(meta.Stage{Name: name}, src, func(r *stream.Relay[T]) func(T) bool {
		started, skipped := false, 0
		return func(v T) bool {
			if started = started || start(v, skipped); started {
				return r.Emit(v)
			}
			skipped++
			return r.Drop(v)
		}
	})
}

// SkipLast discards the last n elements, so it runs n behind src.
func SkipLast[T any](src millrace.Publisher[T], n int) millrace.Publisher[T] {
	if err := fault.Check("SkipLast").AtLeast("n", n, 0).Err; err != nil {
		return Error[T](err)
	}
	return transparent(meta.Stage{Name: "SkipLast", Buffer: n}, src, func(r *stream.Relay[T]) func(T) bool {
		var held queue.FIFO[T]
		r.OnEnd = func(outcome error) error {
			for _, v := range popAll(&held) {
				if outcome == nil {
					r.Drop(v)
				} else {
					r.Scope().Discard(v)
				}
			}
			return outcome
		}
		return func(v T) bool {
			held.Push(v)
			if held.Len() <= n {
				return r.Keep()
			}
			return r.Emit(held.Pop()) || r.Keep()
		}
	})
}

func popAll[T any](held *queue.FIFO[T]) []T {
	all := make([]T, held.Len())
	for i := range all {
		all[i] = held.Pop()
	}
	return all
}

// transparent is a relay that only passes errors on, and so needs no guard of its own.
func transparent[T, R any](stage meta.Stage, src millrace.Publisher[T], setup func(*stream.Relay[R]) func(T) bool) *stream.Plan[R] {
	return stream.NewRelay(stage, stream.PlanOf(src), func(r *stream.Relay[R]) func(T) bool {
		r.Transparent = true
		return setup(r)
	})
}
