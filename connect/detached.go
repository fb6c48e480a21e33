package connect

import (
	"io"
	"net/http"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/millrace-go/millrace/internal/fault"
)

// A detachedReader has a Close that ends a Read and does not wait, for a reader whose
// own Close does not do that. Its Reads run on goroutines, which Close leaves behind.
type detachedReader struct {
	r          io.ReadCloser
	errClosed  error
	closeReads bool // the Close of r reads what is left

	buffer         []byte // a Read that was left behind must not write to the caller's
	closed         chan struct{}
	once           sync.Once
	reading, ended atomic.Bool
}

// detachBody is for an HTTP/1 request, whose goroutines end with the connection at the latest.
func detachBody(body io.ReadCloser) *detachedReader {
	return &detachedReader{r: body, errClosed: http.ErrBodyReadAfterClose, closeReads: true, closed: make(chan struct{})}
}

// detachFile is for a terminal or an inherited pipe, which Go reads with a blocking system call.
func detachFile(file *os.File) *detachedReader {
	return &detachedReader{r: file, errClosed: os.ErrClosed, closed: make(chan struct{})}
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
	if d.reading.Load() || d.closeReads && !d.ended.Load() {
		go fault.Try(d.r.Close, func(error) {})
		return nil
	}
	return d.r.Close()
}
