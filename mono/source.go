package mono

import (
	"context"

	"github.com/millrace-go/millrace/internal/single"
	"github.com/millrace-go/millrace/operators"
)

// Just has the given value, which is discarded if the Mono is cancelled before it.
func Just[T any](value T) Mono[T] {
	return of(single.Just(value))
}

// Empty completes with no value.
func Empty[T any]() Mono[T] {
	return of(single.Ended[T](nil))
}

// Never does not end.
func Never[T any]() Mono[T] { return wrap(operators.Never[T]()) }

// Error fails at once with err.
func Error[T any](err error) Mono[T] {
	if err == nil {
		return missing[T]("Error", "err")
	}
	return of(single.Ended[T](err))
}

// FromFunc calls fn, once for each subscription, when its value is first
// requested. It runs in place: if fn blocks, use [Go], or follow it with [Mono.SubscribeOn].
// If fn returns millrace.ErrSkip, the Mono is empty.
func FromFunc[T any](fn func(context.Context) (T, error)) Mono[T] {
	if fn == nil {
		return missing[T]("FromFunc", "fn")
	}
	return of(single.Func[T](single.Fallible[T](fn)))
}

// Go is [FromFunc] on a goroutine, with no pool to size.
func Go[T any](fn func(context.Context) (T, error)) Mono[T] {
	if fn == nil {
		return missing[T]("Go", "fn")
	}
	return of(single.Go(fn))
}
