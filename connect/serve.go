package connect

import (
	"bytes"
	"context"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/stream"
)

// DefaultWriteTimeout is how long a client may stall without [WriteTimeout].
const DefaultWriteTimeout = time.Minute

// A ServeOption changes how [ServeNDJSON] and [ServeSSE] respond.
type ServeOption func(*serveSettings)

type serveSettings struct {
	writeTimeout time.Duration
	errorStatus  func(error) int
	contentType  string
	headerFirst  bool
	heartbeat    time.Duration
	filler       string // what a heartbeat sends, if the format has something that clients ignore
}

// WriteTimeout sets how long a client may take to accept one element before it is
// cut off. It replaces the server's WriteTimeout, which limits a whole response.
func WriteTimeout(d time.Duration) ServeOption { return func(s *serveSettings) { s.writeTimeout = d } }

// ErrorStatus chooses the status, in place of 500, for a stream that fails before
// the header is sent. It may also set headers, such as Retry-After.
func ErrorStatus(status func(error) int) ServeOption {
	return func(s *serveSettings) { s.errorStatus = status }
}

// ServeNDJSON answers r with one line of JSON for each element of src, flushed as
// it comes. A slow client slows the source; one that leaves, or stalls for
// [WriteTimeout], cancels it. A stream that reads the request does so with [Reader].
//
// The response is over when it returns: the error is for the log, and the client
// never sees its text. A failure before the first element is status 500, or
// [ErrorStatus]. A later one breaks the response off, so that it cannot pass for
// a whole one. That takes a write deadline: if w has none, and no Unwrap method
// that leads to one, it takes a panic with [http.ErrAbortHandler], and the
// error goes to the dropped-error hook. A w that cannot flush is such a failure.
func ServeNDJSON[T any](w http.ResponseWriter, r *http.Request, src millrace.Publisher[T], options ...ServeOption) error {
	return serve("ServeNDJSON", w, r, src, serveSettings{contentType: "application/x-ndjson"}, options, newJSONEncoder[T]())
}

func serve[T any](name string, w http.ResponseWriter, r *http.Request, src millrace.Publisher[T], defaults serveSettings, options []ServeOption, encode encoder[T]) error {
	defaults.writeTimeout = DefaultWriteTimeout
	defaults.errorStatus = func(error) int { return http.StatusInternalServerError }
	settings, check := configure(name, defaults, options)
	check = check.NotNil("w", w).Given("r", r != nil).Positive("WriteTimeout", settings.writeTimeout).
		Given("ErrorStatus", settings.errorStatus != nil).AtLeast("Heartbeat", settings.heartbeat, 0).
		That(settings.heartbeat == 0 || settings.filler != "", "Heartbeat", settings.heartbeat, "none, since only ServeSSE has heartbeats")
	if check.Err != nil {
		if w != nil {
			refuse(w, http.StatusInternalServerError)
		}
		return check.Err
	}

	w.Header().Set("Content-Type", settings.contentType)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("X-Accel-Buffering", "no") // or nginx holds elements back
	if w.Header().Get("Cache-Control") == "" {
		w.Header().Set("Cache-Control", "no-cache")
	}
	if r.Method == http.MethodHead { // its writes go nowhere, so nothing would slow the source
		return nil
	}

	out, ctx := newResponse(w, r, settings)
	defer out.stop() // after a panic too
	if settings.headerFirst {
		src = announce(src, out.sendHeader)
	}
	var buffer bytes.Buffer
	return out.finish(consume(ctx, src, func(element T) error {
		buffer.Reset()
		if err := encode(&buffer, element); err != nil {
			return err
		}
		return out.send(buffer.Bytes())
	}))
}

// announce calls started once src has had its first request or a source in it may wait, unless
// it has ended by then, as it has if a guard refused it.
func announce[T any](src millrace.Publisher[T], started func()) millrace.Publisher[T] {
	plan := stream.PlanOf(src)
	return stream.Wire(meta.Stage{Name: "ServeSSE", Upstream: plan}, func(sc *scope.Scope, down stream.Receiver[T]) stream.Subscription {
		a := &announcer{down: down.Ender, started: started}
		a.Subscription = plan.Attach(sc.WithNote(scope.Plain, new(scope.BeforeWait(a.announce))), stream.To(down.Next, a))
		return a
	}).WithFacts(plan.Facts())
}

type announcer struct {
	stream.Subscription
	down    scope.Ender
	started func()
	settled atomic.Bool
}

func (a *announcer) Request(n int64) {
	a.Subscription.Request(n)
	if n > 0 {
		a.announce()
	}
}

func (a *announcer) announce() {
	if !a.settled.Swap(true) {
		a.started()
	}
}

func (a *announcer) End(outcome error) {
	a.settled.Store(true)
	a.down.End(outcome)
}

func refuse(w http.ResponseWriter, status int) { http.Error(w, http.StatusText(status), status) }

// report gives err to the dropped-error hook of ctx.
func report(ctx context.Context, err error) {
	_ = flux.Error[struct{}](err).SubscribeFunc(context.WithoutCancel(ctx), nil, nil, nil).Wait()
}
