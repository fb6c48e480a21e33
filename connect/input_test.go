package connect_test

import (
	"bufio"
	"compress/gzip"
	"context"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/connect"
)

func TestCancellingDoesNotWaitForAReadThatCloseLeavesBlocked(t *testing.T) {
	plain := func(w io.Writer) { _, _ = io.WriteString(w, "whole\nha") }
	for name, test := range map[string]struct {
		write func(io.Writer)
		wrap  func(io.Reader) connect.Input
	}{
		"NopCloser": {plain, func(r io.Reader) connect.Input { return connect.Reader(io.NopCloser(r)) }},
		"bufio":     {plain, func(r io.Reader) connect.Input { return connect.Reader(bufio.NewReader(r)) }},
		"gzip": {
			func(w io.Writer) {
				zipped := gzip.NewWriter(w)
				plain(zipped)
				_ = zipped.Flush()
			},
			func(r io.Reader) connect.Input {
				return func(context.Context) (io.ReadCloser, error) { return gzip.NewReader(r) }
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r, w := io.Pipe()
				defer w.Close()
				go test.write(w)
				ctx, cancel := context.WithTimeout(strict(t), time.Minute)
				defer cancel()
				got, err := connect.Lines(test.wrap(r)).ToSlice(ctx)
				assert.Equal(t, []string{"whole"}, got)
				assert.ErrorIs(t, err, context.DeadlineExceeded)
			})
		})
	}
}

func TestAnInputWhoseReadIsLeftBehindIsClosedBeforeTheCallReturns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, w := io.Pipe()
		defer w.Close()
		in := &spy{Reader: r}
		ctx, cancel := context.WithTimeout(strict(t), time.Minute)
		defer cancel()
		_, err := connect.Chunks(connect.Reader(in), 10).ToSlice(ctx)
		assert.ErrorIs(t, err, context.DeadlineExceeded)
		assert.EqualValues(t, 1, in.closed.Load())
	})
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func TestAPanicInAReadIsAnError(t *testing.T) {
	var panicked *millrace.PanicError
	assert.ErrorAs(t, failure(connect.Lines(connect.Reader(readerFunc(func([]byte) (int, error) { panic("in Read") })))), &panicked)
}
