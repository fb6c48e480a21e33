package mono

import (
	"context"

	"github.com/millrace-go/millrace/internal/single"
)

// JustOrEmpty has value if ok, and is otherwise empty.
func JustOrEmpty[T any](value T, ok bool) Mono[T] {
	if ok {
		return Just(value)
	}
	return Empty[T]()
}

// FromSupplier is [FromFunc] for a function that cannot fail.
func FromSupplier[T any](fn func() T) Mono[T] {
	if fn == nil {
		return missing[T]("FromSupplier", "fn")
	}
	return of(single.Func[T](single.Supplier[T](fn)))
}

// FromRunnable calls fn for each subscription, and is empty or fails with its
// error. Having no value, it waits for no demand.
func FromRunnable(fn func(context.Context) error) Mono[struct{}] {
	if fn == nil {
		return missing[struct{}]("FromRunnable", "fn")
	}
	return of(single.Runnable(fn))
}

// Create adapts an API that reports to a callback. It calls start when the value
// is first requested, and ends with the first call of done, which any goroutine
// may make; millrace.ErrEmpty completes it with no value. A later value is
// discarded, and a later error goes to the dropped-error hook.
//
// The ctx ends with the subscription, so context.AfterFunc can undo a registration.
func Create[T any](start func(ctx context.Context, done func(T, error))) Mono[T] {
	if start == nil {
		return missing[T]("Create", "start")
	}
	return of(single.Callback(start))
}
