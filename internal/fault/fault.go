// Package fault turns panics and bad arguments into errors, and logs the
// errors that have nowhere to go.
package fault

import (
	"context"
	"errors"
	"log/slog"
	"runtime"
	"runtime/debug"

	"github.com/millrace-go/millrace"
)

var errGoexit = errors.New("runtime.Goexit was called")

// Panic describes a call that did not return. Pass it the result of recover,
// which is nil for runtime.Goexit, while the stack is still standing.
func Panic(recovered any) error {
	if recovered == nil {
		recovered = errGoexit
	}
	return &millrace.PanicError{Value: recovered, Stack: debug.Stack()}
}

// Raise repeats on the caller's goroutine the panic or the Goexit that was caught on another.
func Raise(caught *millrace.PanicError) {
	if errors.Is(caught, errGoexit) {
		runtime.Goexit()
	}
	panic(caught.Value)
}

// Guard runs call, and then failed if call panicked or called runtime.Goexit.
// After Goexit nothing but failed runs, so failed must do all the cleaning up.
// It reports whether call returned.
func Guard(call func(), failed func(error)) (returned bool) {
	defer func() {
		if !returned {
			failed(Panic(recover()))
		}
	}()
	call()
	return true
}

// Try runs call and hands its result, or its panic or Goexit, to then.
func Try(call func() error, then func(error)) {
	var err error
	if Guard(func() { err = call() }, then) {
		then(err)
	}
}

// Log is the default hook for an error that no subscriber can receive.
func Log(ctx context.Context, err error) {
	attrs := []slog.Attr{slog.Any("error", err)}
	if panicked, ok := errors.AsType[*millrace.PanicError](err); ok {
		attrs = append(attrs, slog.String("stack", string(panicked.Stack)))
	}
	slog.LogAttrs(ctx, slog.LevelError, "millrace: undeliverable error", attrs...)
}
