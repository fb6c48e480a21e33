package mono

import (
	"context"

	"github.com/millrace-go/millrace/internal/engine"
	"github.com/millrace-go/millrace/operators"
)

// Just has the given value, which is discarded if the Mono is cancelled before it.
func Just[T any](value T) Mono[T] { return Mono[T]{engine.SketchJust(value)} }

// Empty completes with no value.
func Empty[T any]() Mono[T] { return wrap(operators.Empty[T]()) }

// Never does not end.
func Never[T any]() Mono[T] { return wrap(operators.Never[T]()) }

// Error fails at once with err.
func Error[T any](err error) Mono[T] { return wrap(operators.Error[T](err)) }

// FromFunc calls fn, once for each subscription, when its value is first
// requested. If fn blocks, follow it with [Mono.SubscribeOn].
func FromFunc[T any](fn func(context.Context) (T, error)) Mono[T] {
	if fn != nil {
		return Mono[T]{engine.SketchFunc(fn)}
	}
	return wrap(operators.FromFunc(fn))
}
