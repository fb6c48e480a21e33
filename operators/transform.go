package operators

import (
	"context"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/rule"
	"github.com/millrace-go/millrace/internal/stream"
)

// Map sends fn of each element.
func Map[T, R any](src millrace.Publisher[T], fn func(T) R) millrace.Publisher[R] {
	if fn == nil {
		return missing[R]("Map", "fn")
	}
	return stream.Map("Map", stream.PlanOf(src), fn)
}

// TryMap sends fn of each element. An error discards the element and fails the stream.
func TryMap[T, R any](src millrace.Publisher[T], fn func(context.Context, T) (R, error)) millrace.Publisher[R] {
	if fn == nil {
		return missing[R]("TryMap", "fn")
	}
	return stream.Apply[T, R]("TryMap", stream.PlanOf(src), rule.TryMap[T, R](fn))
}
