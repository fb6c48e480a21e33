package operators

import (
	"context"
	"errors"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/engine"
)

// Map sends fn of each element.
func Map[T, R any](src millrace.Publisher[T], fn func(T) R) millrace.Publisher[R] {
	if fn == nil {
		return missing[R]("Map", "fn")
	}
	return engine.Map("Map", engine.PlanOf(src), fn)
}

// TryMap sends fn of each element. An error discards the element and fails the stream.
func TryMap[T, R any](src millrace.Publisher[T], fn func(context.Context, T) (R, error)) millrace.Publisher[R] {
	if fn == nil {
		return missing[R]("TryMap", "fn")
	}
	return engine.NewRelay(engine.Stage{Name: "TryMap"}, engine.PlanOf(src), func(r *engine.Relay[R]) func(T) bool {
		r.Transparent = true
		return func(v T) bool {
			result, err := fn(r.Scope(), v)
			if err != nil {
				if !errors.Is(err, millrace.ErrSkip) {
					r.Stop(err)
				}
				return r.Drop(v)
			}
			return r.Emit(result)
		}
	})
}
