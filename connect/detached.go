package connect

import (
	"bytes"
	"compress/gzip"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/millrace-go/millrace/internal/fault"
)

// A detachedReader has a Close that ends a Read, whatever the Close of r does. Its Reads
// run on goroutines, which Close leaves behind.
type detachedReader struct {
	r          io.ReadCloser
	errClosed  error
	closeWaits bool // the Close of r may wait for a Read
	closeReads bool // and it reads what is left

	buffer         []byte // a Read that was left behind must not write to the caller's
	closed         chan struct{}
	once           sync.Once
	reading, ended atomic.Bool
}

// detachBody is for an HTTP/1 request, whose goroutines end with the connection at the latest.
func detachBody(body io.ReadCloser) *detachedReader {
	return &detachedReader{r: body, errClosed: http.ErrBodyReadAfterClose, closeWaits: true, closeReads: true, closed: make(chan struct{})}
}

// cancellable returns r with a Close that ends a blocked Read.
func cancellable(r io.ReadCloser) io.ReadCloser {
	closeWaits := false
	switch known := r.(type) {
	case *detachedReader, responseBody, *io.PipeReader, net.Conn, memoryReader:
		return r
	case *os.File: // Go reads a terminal or an inherited pipe with a blocking system call
		if info, err := known.Stat(); err == nil && info.Mode().IsRegular() {
			return r
		}
		closeWaits = true
	case *gzip.Reader: // its Close frees nothing, and would race with a Read
		r = io.NopCloser(r)
	}
	return &detachedReader{r: r, errClosed: os.ErrClosed, closeWaits: closeWaits, closed: make(chan struct{})}
}

// A memoryReader never blocks.
type memoryReader struct{ io.Reader }

func (memoryReader) Close() error { return nil }

// withCloser returns r with a Close, which does nothing if r has none.
func withCloser(r io.Reader) io.ReadCloser {
	switch r := r.(type) {
	case io.ReadCloser:
		return r
	case *bytes.Reader, *bytes.Buffer, *strings.Reader:
		return memoryReader{r}
	}
	return io.NopCloser(r)
}

func (d *detachedReader) Read(p []byte) (int, error) {
	d.reading.Store(true)
	select {
	case <-d.closed:
		return 0, d.errClosed
	default:
	}
	d.buffer = slices.Grow(d.buffer[:0], len(p))
	buffer, done := d.buffer[:len(p)], make(chan error, 1)
	var n int
	go fault.Try(func() (err error) {
		n, err = d.r.Read(buffer)
		return err
	}, func(err error) { done <- err })
	select {
	case err := <-done:
		d.ended.Store(isEnd(err))
		d.reading.Store(false)
		return copy(p, buffer[:n]), err
	case <-d.closed:
		return 0, d.errClosed
	}
}

func (d *detachedReader) Close() error {
	d.once.Do(func() { close(d.closed) })
	if d.closeWaits && d.reading.Load() || d.closeReads && !d.ended.Load() {
		go fault.Try(d.r.Close, func(error) {})
		return nil
	}
	return d.r.Close()
}
