package connect

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/millrace-go/millrace/internal/fault"
)

// deadlineSlack is added to a write deadline, so that it serves a burst of writes.
const deadlineSlack = time.Millisecond

var longAgo = time.Unix(1, 0)

// A response is the output of a served stream. Its elements and its heartbeats
// come from different goroutines.
type response struct {
	serveSettings
	w       http.ResponseWriter
	control *http.ResponseController
	request *http.Request
	body    *requestBody
	cancel  context.CancelCauseFunc

	mu       sync.Mutex
	started  bool
	stopped  bool
	began    time.Time
	lastSent time.Duration // since began
	renewAt  time.Duration // likewise: from when on a write needs a new deadline
	pulse    *time.Timer
	failure  error // of writeAside
}

// newResponse also returns the context for the stream.
func newResponse(w http.ResponseWriter, request *http.Request, settings serveSettings) (*response, context.Context) {
	r := &response{serveSettings: settings, w: w, control: http.NewResponseController(w), request: request}
	r.allow(time.Time{})
	var ctx context.Context
	ctx, r.cancel = context.WithCancelCause(request.Context())
	r.body = watchBody(request)
	return r, context.WithValue(ctx, requestBodyKey{}, r.body)
}

func (r *response) send(data []byte) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.write(data)
}

func (r *response) sendHeader() {
	r.writeAside(func() error {
		if r.started {
			return nil
		}
		return r.write(nil)
	})
}

// writeAside runs a write that is not an element's, on any goroutine. Its failure ends the stream.
func (r *response) writeAside(write func() error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.stopped {
		return
	}
	fault.Try(write, func(err error) {
		if err != nil {
			r.failure = err
			r.cancel(err)
		}
	})
}

func (r *response) write(data []byte) error {
	if !r.started {
		r.start()
	}
	r.lastSent = time.Since(r.began)
	switch {
	case r.request.ProtoMajor > 1:
		r.allow(time.Now().Add(r.writeTimeout))
		defer r.allow(time.Time{}) // HTTP/2 would enforce it while the source is silent
	case r.lastSent >= r.renewAt:
		r.renewAt = r.lastSent + deadlineSlack
		r.allow(r.began.Add(r.renewAt).Add(r.writeTimeout))
	}
	if _, err := r.w.Write(data); err != nil {
		return err
	}
	if err := r.control.Flush(); err != nil {
		return fmt.Errorf("connect: flushing a %T: %w", r.w, err)
	}
	return nil
}

func (r *response) start() {
	r.started, r.began = true, time.Now()
	// With the header, HTTP/1 discards the rest of the request. Prevent that only if it may
	// be in use, since the server notices no client leaving while some is unread.
	if r.body.beforeHeader() {
		_ = r.control.EnableFullDuplex() // where w cannot, the read fails
	}
	if r.heartbeat > 0 {
		r.pulse = time.AfterFunc(r.heartbeat, func() { r.writeAside(r.beat) })
	}
}

// beat sends a heartbeat if one is due, and sets the timer for the next.
func (r *response) beat() error {
	if r.silence() >= r.heartbeat {
		if err := r.write([]byte(r.filler)); err != nil {
			return err
		}
	}
	r.pulse.Reset(r.heartbeat - r.silence())
	return nil
}

func (r *response) silence() time.Duration { return time.Since(r.began) - r.lastSent }

// allow sets the write deadline. A writer without one goes without the timeout,
// and a broken connection shows in the next write.
func (r *response) allow(until time.Time) { _ = r.control.SetWriteDeadline(until) }

// stop leaves w to the handler's goroutine.
func (r *response) stop() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stopped = true
	if r.pulse != nil {
		r.pulse.Stop()
	}
	r.body.stop()
	r.cancel(nil)
}

// finish ends the response as the outcome of the stream demands, and returns that.
func (r *response) finish(outcome error) error {
	r.stop()
	if r.failure != nil && !errors.Is(outcome, r.failure) {
		outcome = errors.Join(outcome, r.failure)
	}
	if outcome != nil && r.started {
		r.breakOff(outcome)
		return outcome
	}
	r.allow(time.Now().Add(r.writeTimeout))
	if !r.started && r.body.unfinished() { // the header would wait for the rest of the request
		r.w.Header().Set("Connection", "close")
		_ = r.control.SetReadDeadline(longAgo)
	}
	if outcome != nil {
		refuse(r.w, r.errorStatus(outcome))
	}
	return outcome
}

func (r *response) breakOff(failure error) {
	if !r.request.ProtoAtLeast(1, 1) {
		if conn, _, err := r.control.Hijack(); err == nil {
			reset(conn)
			return
		}
	}
	_ = r.control.SetReadDeadline(longAgo) // HTTP/1 would read the rest of the request before it closes
	if errors.Is(r.control.SetWriteDeadline(longAgo), http.ErrNotSupported) {
		report(r.request.Context(), failure) // the caller will not get it, and net/http logs nothing
		panic(http.ErrAbortHandler)
	}
}

// reset closes conn so that the peer reads an error. In HTTP/1.0, an orderly close
// is how a whole response ends.
func reset(conn net.Conn) {
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn()
	}
	if tcp, ok := conn.(interface{ SetLinger(int) error }); ok {
		_ = tcp.SetLinger(0)
	}
	conn.Close()
}
