package connect

import (
	"io"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/millrace-go/millrace/internal/fault"
)

// A detachedBody is an HTTP/1 body whose Close ends a Read, and does not wait. On
// the body itself, Close waits for the Read and then for the rest of the request.
// Here both run on goroutines, which end with the connection at the latest.
type detachedBody struct {
	body   io.ReadCloser
	buffer []byte // a Read that was left behind must not write to the caller's
	closed chan struct{}
	once   sync.Once
	ended  atomic.Bool
}

func detach(body io.ReadCloser) *detachedBody {
	return &detachedBody{body: body, closed: make(chan struct{})}
}

func (d *detachedBody) Read(p []byte) (int, error) {
	select {
	case <-d.closed:
		return 0, http.ErrBodyReadAfterClose
	default:
	}
	d.buffer = slices.Grow(d.buffer[:0], len(p))
	buffer, done := d.buffer[:len(p)], make(chan error, 1)
	var n int
	go fault.Try(func() (err error) {
		n, err = d.body.Read(buffer)
		return err
	}, func(err error) { done <- err })
	select {
	case err := <-done:
		d.ended.Store(isEnd(err))
		return copy(p, buffer[:n]), err
	case <-d.closed:
		return 0, http.ErrBodyReadAfterClose
	}
}

func (d *detachedBody) Close() error {
	d.once.Do(func() { close(d.closed) })
	if d.ended.Load() {
		return d.body.Close()
	}
	go fault.Try(d.body.Close, func(error) {})
	return nil
}
