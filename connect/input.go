package connect

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"sync"
	"sync/atomic"

	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/internal/fault"
)

// An Input opens the bytes that one subscription reads. [File], [Reader] and
// [Body] make the usual ones.
//
// The stream calls Close once. If it is cancelled during a Read it calls Close
// from another goroutine, which should make that Read return.
type Input func(ctx context.Context) (io.ReadCloser, error)

// ErrConsumed is the error of a second subscription to a [Reader], or to the
// [Body] of a request that cannot be sent again.
var ErrConsumed = errors.New("connect: the reader was consumed by an earlier subscription")

// File opens the named file anew for each subscription.
func File(name string) Input {
	return func(context.Context) (io.ReadCloser, error) { return os.Open(name) }
}

// Reader gives r to the first subscription that asks for an element, which closes
// it if it is an [io.Closer]; [io.NopCloser] prevents that. Later ones fail with
// [ErrConsumed], because they would miss what the first had buffered.
//
// A Read that Close does not interrupt, such as one of [os.Stdin], delays the end
// of a cancelled stream until it returns.
func Reader(r io.Reader) Input {
	var taken atomic.Bool
	return func(ctx context.Context) (io.ReadCloser, error) {
		if err := fault.Check("Reader").Given("r", r != nil).Err; err != nil {
			return nil, err
		}
		if taken.Swap(true) {
			return nil, ErrConsumed
		}
		noteReading(ctx)
		if closer, ok := r.(io.ReadCloser); ok {
			return closer, nil
		}
		return io.NopCloser(r), nil
	}
}

// Chunks sends the bytes of in as they arrive, in slices of 1 to size that the
// subscriber may keep. It makes one Read for each slice requested.
func Chunks(in Input, size int) flux.Flux[[]byte] {
	check := fault.Check("Chunks").AtLeast("size", size, 1)
	return fromInput(check, in, func(_ context.Context, r io.Reader, emit func([]byte) bool) error {
		buffer := make([]byte, size)
		for {
			n, err := r.Read(buffer)
			if n > 0 && !emit(append([]byte(nil), buffer[:n]...)) || isEnd(err) {
				return nil
			}
			if err != nil {
				return err
			}
		}
	})
}

// fromInput runs read between opening in and closing it.
func fromInput[T any](check fault.Args, in Input, read func(context.Context, io.Reader, func(T) bool) error) flux.Flux[T] {
	return listener(check.Given("in", in != nil), func(ctx context.Context, emit func(T) bool) (err error) {
		r, err := in(ctx)
		if err != nil {
			return blame(ctx, err)
		}
		closeOnce := sync.OnceValue(r.Close)
		unwatch := context.AfterFunc(ctx, func() { _ = closeOnce() }) // the deferred call gets the result
		defer func() {
			unwatch()
			err = cmp.Or(err, blame(ctx, closeOnce()))
		}()
		return read(ctx, contextReader{ctx, r}, emit)
	})
}

// A contextReader fails once its context has ended. Some readers answer Close
// with io.EOF, which would pass half a line off as the last one.
type contextReader struct {
	ctx context.Context
	r   io.Reader
}

func (c contextReader) Read(p []byte) (n int, err error) {
	if c.ctx.Err() == nil {
		n, err = c.r.Read(p)
	}
	return n, cmp.Or(context.Cause(c.ctx), err)
}

// isEnd tells the end of the input from a failure that wraps io.EOF, such as a
// connection that was lost.
func isEnd(err error) bool {
	return err == io.EOF //nolint:errorlint // io.Reader promises the bare value
}
