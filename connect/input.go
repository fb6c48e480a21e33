package connect

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"sync"

	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/internal/fault"
)

// An Input opens the bytes that one subscription reads. [File], [Reader] and
// [Body] make the usual ones.
//
// The stream calls Close once, and waits for it. If it is cancelled during a Read, it calls
// Close from another goroutine and does not wait for that Read, which takes no context.
type Input func(ctx context.Context) (io.ReadCloser, error)

// ErrConsumed is the error of a second subscription to a source that can be read
// only once, such as a [Reader].
var ErrConsumed = errors.New("connect: the source was consumed by an earlier subscription")

// File opens the named file anew for each subscription. A named pipe waits for a writer.
func File(name string) Input {
	return func(ctx context.Context) (io.ReadCloser, error) {
		if info, err := os.Stat(name); err == nil && info.Mode()&fs.ModeNamedPipe != 0 {
			return openPipe(ctx, name)
		}
		return os.Open(name)
	}
}

// Reader gives r to the first subscription that asks for an element, which closes
// it if it is an [io.Closer]; [io.NopCloser] prevents that. Later ones fail with
// [ErrConsumed], because they would miss what the first had buffered.
func Reader(r io.Reader) Input {
	var first claim
	return func(ctx context.Context) (io.ReadCloser, error) {
		if err := fault.Check("Reader").NotNil("r", r).Err; err != nil {
			return nil, err
		}
		if err := first.take(); err != nil {
			return nil, err
		}
		return adoptBody(ctx, withCloser(r)), nil
	}
}

const maxChunkBytes = 1 << 30

// Chunks sends the bytes of in as they arrive, in slices of 1 to size that the
// subscriber may keep. It makes one Read for each slice requested, into a buffer
// of size, which may be up to 1 GiB.
func Chunks(in Input, size int) flux.Flux[[]byte] {
	check := fault.Check("Chunks").AtLeast("size", size, 1).That(size <= maxChunkBytes, "size", size, "at most 1 GiB")
	return pullUnbuffered(check.Given("in", in != nil), inputCursors(in, func(r io.Reader) decoder[[]byte] {
		buffer := make([]byte, size)
		var err error // may come with the last bytes
		return decoderFunc[[]byte](func(_ context.Context, _ bool, to *[]byte) error {
			for err == nil {
				var n int
				if n, err = r.Read(buffer); n > 0 {
					*to = bytes.Clone(buffer[:n])
					return nil
				}
			}
			return err
		})
	}))
}

// A decoder makes elements of an input.
type decoder[T any] interface {
	// next fills in an element, or returns io.EOF, as the next of a cursor does.
	next(ctx context.Context, mayWait bool, to *T) error
	// stop ends any work that goes on between calls of next.
	stop()
}

type decoderFunc[T any] func(ctx context.Context, mayWait bool, to *T) error

func (f decoderFunc[T]) next(ctx context.Context, mayWait bool, to *T) error {
	return f(ctx, mayWait, to)
}
func (decoderFunc[T]) stop() {}

// fromInput sends what a new decoder makes of in.
func fromInput[T any](check fault.Args, in Input, newDecoder func(io.Reader) decoder[T]) flux.Flux[T] {
	return pull(check.Given("in", in != nil), inputCursors(in, newDecoder))
}

func inputCursors[T any](in Input, newDecoder func(io.Reader) decoder[T]) func(context.Context) cursor[T] {
	return func(ctx context.Context) cursor[T] {
		return &inputCursor[T]{in: expectInput(ctx, in), newDecoder: newDecoder}
	}
}

type inputCursor[T any] struct {
	in         Input
	newDecoder func(io.Reader) decoder[T]
	opened     *openInput
	decoder    decoder[T]
}

func (c *inputCursor[T]) next(ctx context.Context, mayWait bool, to *T) (ok bool, err error) {
	if c.opened == nil {
		if c.opened, err = open(ctx, c.in); err != nil {
			return false, err
		}
		c.decoder = c.newDecoder(c.opened)
	}
	if err = c.decoder.next(ctx, mayWait, to); isEnd(err) {
		return false, c.opened.close()
	}
	return err == nil, err
}

// close drops the error of Close: next has returned it, or the stream ended for another reason.
func (c *inputCursor[T]) close() {
	if c.opened != nil {
		c.decoder.stop()
		_ = c.opened.close()
	}
}

// An openInput is closed when its context ends, and fails from then on. Some
// readers answer Close with io.EOF, which would pass half a line off as the last one.
type openInput struct {
	ctx       context.Context
	r         io.Reader
	closeOnce func() error
	unwatch   func() bool
}

func open(ctx context.Context, in Input) (*openInput, error) {
	r, err := in(ctx)
	if err != nil {
		return nil, err
	}
	if err := fault.Check("Input").NotNil("the reader", r).Err; err != nil {
		return nil, err
	}
	r = cancellable(r)
	closeOnce := sync.OnceValue(func() (err error) {
		fault.Try(r.Close, func(outcome error) { err = outcome })
		return err
	})
	return &openInput{ctx, r, closeOnce, context.AfterFunc(ctx, func() { _ = closeOnce() })}, nil
}

func (o *openInput) Read(p []byte) (n int, err error) {
	if o.ctx.Err() == nil {
		n, err = o.r.Read(p)
	}
	return n, cmp.Or(context.Cause(o.ctx), err)
}

func (o *openInput) close() error {
	o.unwatch()
	return o.closeOnce()
}

// isEnd tells the end of the input from a failure that wraps io.EOF, such as a
// connection that was lost.
func isEnd(err error) bool {
	return err == io.EOF //nolint:errorlint // io.Reader promises the bare value
}
