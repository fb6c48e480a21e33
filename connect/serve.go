package connect

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/engine"
	"github.com/millrace-go/millrace/internal/fault"
)

// DefaultWriteTimeout is how long a client may stall without [WriteTimeout].
const DefaultWriteTimeout = time.Minute

// A ServeOption changes how [ServeNDJSON] and [ServeSSE] respond.
type ServeOption func(*serveSettings)

type serveSettings struct {
	writeTimeout time.Duration
	errorStatus  func(error) int
}

// WriteTimeout sets how long a client may take to accept one element before it is
// cut off. It replaces the server's WriteTimeout, which limits a whole response.
func WriteTimeout(d time.Duration) ServeOption { return func(s *serveSettings) { s.writeTimeout = d } }

// ErrorStatus chooses the status, in place of 500, for a stream that fails before
// the header is sent.
func ErrorStatus(status func(error) int) ServeOption {
	return func(s *serveSettings) { s.errorStatus = status }
}

// ServeNDJSON answers r with one line of JSON for each element of src, flushed as
// it comes. A slow client slows the source; one that leaves, or stalls for
// [WriteTimeout], cancels it.
//
// The response is over when it returns: the error is for the log, and the client
// never sees its text. A failure before the first element is status 500, or
// [ErrorStatus]. A later one breaks the response off, so that it cannot pass for
// a whole one. That takes a write deadline: if w has none, and no Unwrap method
// that leads to one, it takes a panic with [http.ErrAbortHandler], and the
// error goes to the dropped-error hook. A w that cannot flush is such a failure.
func ServeNDJSON[T any](w http.ResponseWriter, r *http.Request, src millrace.Publisher[T], options ...ServeOption) error {
	return serve(w, r, src, options, format[T]{name: "ServeNDJSON", contentType: "application/x-ndjson", encode: encodeJSONLine[T]})
}

type format[T any] struct {
	name, contentType string
	headerFirst       bool
	encode            encoder[T]
}

func serve[T any](w http.ResponseWriter, r *http.Request, src millrace.Publisher[T], options []ServeOption, f format[T]) (err error) {
	settings := configure(serveSettings{DefaultWriteTimeout, func(error) int { return http.StatusInternalServerError }}, options)
	out := response{w: w, control: http.NewResponseController(w), serveSettings: settings}
	if err := fault.Check(f.name).Positive("WriteTimeout", settings.writeTimeout).Given("ErrorStatus", settings.errorStatus != nil).Err; err != nil {
		out.refuse(http.StatusInternalServerError)
		return err
	}
	defer func() { out.finish(r.Context(), err) }()

	w.Header().Set("Content-Type", f.contentType)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	if w.Header().Get("Cache-Control") == "" {
		w.Header().Set("Cache-Control", "no-cache")
	}
	if r.Method == http.MethodHead { // its writes go nowhere, so nothing would slow the source
		return nil
	}
	out.allow(time.Time{})
	var buffer bytes.Buffer
	if f.headerFirst {
		if err := out.send(&buffer); err != nil {
			return errors.Join(context.Cause(r.Context()), err) // a client that has left reads as it does later
		}
	}
	var reading atomic.Bool
	return consume(context.WithValue(r.Context(), readingKey{}, &reading), src, func(element T) error {
		if err := f.encode(&buffer, element); err != nil {
			return err
		}
		// With the header, HTTP/1 discards the rest of the request. Prevent that only if it may
		// be in use, since the server notices no client leaving while some is unread.
		if !out.started && reading.Load() {
			_ = out.control.EnableFullDuplex() // where w cannot, the read fails
		}
		return out.send(&buffer)
	})
}

// readingKey leads from a served stream's context to a flag that [Reader] sets.
type readingKey struct{}

func noteReading(ctx context.Context) {
	if reading, served := ctx.Value(readingKey{}).(*atomic.Bool); served {
		reading.Store(true)
	}
}

type response struct {
	serveSettings
	w       http.ResponseWriter
	control *http.ResponseController
	started bool
}

func (r *response) send(buffer *bytes.Buffer) error {
	r.started = true
	r.allow(time.Now().Add(r.writeTimeout))
	defer r.allow(time.Time{}) // HTTP/2 would enforce it while the source is silent
	if _, err := buffer.WriteTo(r.w); err != nil {
		return err
	}
	if err := r.control.Flush(); err != nil {
		return fmt.Errorf("connect: flushing a %T: %w", r.w, err)
	}
	return nil
}

// allow sets the write deadline. A writer without one goes without the timeout,
// and a broken connection shows in the next write.
func (r *response) allow(until time.Time) { _ = r.control.SetWriteDeadline(until) }

func (r *response) finish(ctx context.Context, err error) {
	if err != nil && r.started {
		if errors.Is(r.control.SetWriteDeadline(time.Unix(1, 0)), http.ErrNotSupported) {
			engine.Report(ctx, err) // the caller will not get it, and net/http logs nothing
			panic(http.ErrAbortHandler)
		}
		return
	}
	r.allow(time.Now().Add(r.writeTimeout))
	if err != nil {
		r.refuse(r.errorStatus(err))
	}
}

func (r *response) refuse(status int) { http.Error(r.w, http.StatusText(status), status) }
