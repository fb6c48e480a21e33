package connect

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"reflect"
	"sync"
	"time"

	"github.com/millrace-go/millrace/internal/fault"
)

// unreadBodyWait is how long a silent stream has to start on a short request.
const unreadBodyWait = time.Second

// A requestBody is what a served stream knows of its HTTP/1 request.
//
// The server notices that a client has left only once the request has been read to
// its end. The header makes it read the rest. If the stream is silent and has no use
// for a short body, the body is read here, and kept. The requestBody takes the place of
// the request's Body, so that whoever reads that gets the same bytes at any time.
type requestBody struct {
	original io.ReadCloser // nil if there is nothing to watch

	mu       sync.Mutex
	timer    *time.Timer
	stopped  bool
	unopened int             // inputs that were subscribed to, and may yet turn out to read the request
	inUse    bool            // the body was read, or a Reader was opened: for all we know, of a wrapper around it
	kept     io.ReadCloser   // has the body, once it is being read here
	reader   *detachedReader // what Reader made of the body
}

type requestBodyKey struct{}

func requestBodyOf(ctx context.Context) *requestBody {
	body, _ := ctx.Value(requestBodyKey{}).(*requestBody)
	return body
}

func watchBody(r *http.Request) *requestBody {
	b := new(requestBody)
	if r.ProtoMajor != 1 || r.Body == nil || r.Body == http.NoBody {
		return b
	}
	b.original = r.Body
	if 0 < r.ContentLength && r.ContentLength <= readAhead {
		b.mu.Lock()
		defer b.mu.Unlock()
		r.Body, b.timer = b, time.AfterFunc(unreadBodyWait, b.keep)
	}
	return b
}

func (b *requestBody) Read(p []byte) (int, error) { return b.use().Read(p) }
func (b *requestBody) Close() error               { return b.use().Close() }

// use returns where the body is now, and where it then stays.
func (b *requestBody) use() io.ReadCloser {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.inUse = true
	return b.current()
}

func (b *requestBody) current() io.ReadCloser {
	if b.kept != nil {
		return b.kept
	}
	return b.original
}

func (b *requestBody) keep() {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case b.stopped || b.inUse:
	case b.unopened > 0:
		b.timer.Reset(unreadBodyWait)
	default:
		content := sync.OnceValues(func() ([]byte, error) {
			defer b.original.Close() // so that any other reader gets an error, and not an empty body
			return io.ReadAll(b.original)
		})
		b.kept = io.NopCloser(&lazyReader{load: content})
		go fault.Guard(func() { _, _ = content() }, func(error) {}) // a Reader gets the error or the panic again
	}
}

// beforeHeader reports whether the stream may still read the request.
func (b *requestBody) beforeHeader() bool {
	b.stop()
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.inUse || b.unopened > 0
}

func (b *requestBody) stop() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.stopped = true
	if b.timer != nil {
		b.timer.Stop()
	}
}

// unfinished reports whether a Reader left the body before its end.
func (b *requestBody) unfinished() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.reader != nil && !b.reader.ended.Load()
}

// expectInput tells the served stream of ctx, if there is one, that in will be opened.
func expectInput(ctx context.Context, in Input) Input {
	b := requestBodyOf(ctx)
	if b == nil {
		return in
	}
	add := func(n int) {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.unopened += n
	}
	add(1)
	return func(ctx context.Context) (io.ReadCloser, error) {
		defer add(-1)
		return in(ctx)
	}
}

// adoptBody returns r, or a reader that can be cancelled if r is the body of a request.
func adoptBody(ctx context.Context, r io.ReadCloser) io.ReadCloser {
	if b := requestBodyOf(ctx); b != nil {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.inUse = true
		if reflect.ValueOf(r).Comparable() && (r == b.original || r == b) {
			b.reader = detachBody(b.current())
			return b.reader
		}
	}
	switch reflect.TypeOf(r).String() { // outside a served stream, only its unexported type tells
	case "*http.body", "*http.expectContinueReader", "*http.maxBytesReader", "*connect.requestBody":
		return detachBody(r)
	}
	return r
}

// A lazyReader reads what load returns, and then its error.
type lazyReader struct {
	load   func() ([]byte, error)
	offset int64
}

func (l *lazyReader) Read(p []byte) (int, error) {
	content, failure := l.load()
	n, err := bytes.NewReader(content).ReadAt(p, l.offset)
	l.offset += int64(n)
	if err != nil && failure != nil {
		err = failure
	}
	return n, err
}
