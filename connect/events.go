package connect

import (
	"context"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"time"

	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/internal/fault"
)

// DefaultMaxEventBytes is the largest event that is read without [MaxEventBytes].
const DefaultMaxEventBytes = 16 << 20

// ErrNotEventStream is the error of [Events] for a response of another Content-Type.
var ErrNotEventStream = errors.New("connect: the response is not " + eventStream)

// An EventOption changes how [Events] reads.
type EventOption func(*eventSettings)

type eventSettings struct {
	maxBytes int
	attempts int
	delay    time.Duration
}

// MaxEventBytes sets the size of the largest event: the sum of its lines, without
// their endings and without comments.
func MaxEventBytes(n int) EventOption { return func(s *eventSettings) { s.maxBytes = n } }

// Reconnect makes [Events] send the request of its [Body] again, with Last-Event-ID,
// when the response ends or the connection fails. It waits for delay first, or for
// as long as the server has asked in a retry field.
//
// As in a browser, status 204 completes the stream, and a [*StatusError] or
// [ErrNotEventStream] fails it. It also fails when so many attempts in a row have
// brought nothing.
func Reconnect(attempts int, delay time.Duration) EventOption {
	return func(s *eventSettings) { s.attempts, s.delay = attempts, delay }
}

// Events sends the server-sent events of in, read as the WHATWG HTML standard says.
// So comments and events without data are not sent, nor one that the input ends within.
// An event's ID is the last one seen, and its Retry one that came since the event before.
//
// It holds one event, and up to 64 KiB that it has read ahead. An event past
// [MaxEventBytes] is a [*LineError] that matches [ErrLineTooLong].
func Events(in Input, options ...EventOption) flux.Flux[Event] {
	settings, check := configure("Events", eventSettings{maxBytes: DefaultMaxEventBytes}, options)
	check = check.Given("in", in != nil).AtLeast("MaxEventBytes", settings.maxBytes, 1).
		AtLeast("the attempts of Reconnect", settings.attempts, 0).AtLeast("the delay of Reconnect", settings.delay, 0)
	return pull(check, func(ctx context.Context) cursor[Event] {
		return &eventCursor{in: expectInput(ctx, in), attempts: settings.attempts, parser: eventParser{maxBytes: settings.maxBytes, retry: settings.delay}}
	})
}

type eventCursor struct {
	in       Input
	attempts int
	parser   eventParser
	request  eventRequest
	opened   *openInput
	failed   int // attempts to reconnect since something was read
}

func (c *eventCursor) next(ctx context.Context, mayWait bool, to *Event) (bool, error) {
	for {
		err := c.read(ctx, mayWait, to)
		if err == nil || !mayWait {
			return err == nil, err
		}
		if c.opened != nil && c.parser.lines.number > 0 {
			c.failed = 0
		}
		c.close()
		_, refused := errors.AsType[*StatusError](err)
		switch {
		case isEnd(err) && (c.attempts == 0 || c.request.noContent):
			return false, nil
		case c.attempts == 0, refused, errors.Is(err, ErrNotEventStream), errors.Is(err, ErrLineTooLong), errors.Is(err, ErrConsumed), !c.request.sent:
			return false, err
		case c.failed == c.attempts:
			return false, fmt.Errorf("connect: %d attempts to reconnect brought nothing: %w", c.attempts, err)
		}
		c.failed++
		select {
		case <-time.After(c.parser.retry):
		case <-ctx.Done():
			return false, context.Cause(ctx)
		}
	}
}

func (c *eventCursor) read(ctx context.Context, mayWait bool, to *Event) (err error) {
	if c.opened == nil {
		c.request.lastID = &c.parser.lastID
		if c.opened, err = open(context.WithValue(ctx, eventRequestKey{}, &c.request), c.in); err != nil {
			return err
		}
		c.parser.reset(c.opened)
		if err := fault.Check("Events").That(c.attempts == 0 || c.request.sent, "in", "not a Body", "one, for Reconnect").Err; err != nil {
			return err
		}
	}
	return c.parser.next(mayWait, to)
}

func (c *eventCursor) close() {
	if c.opened != nil {
		_ = c.opened.close()
		c.opened = nil
	}
}

// An eventRequest is how Events and a Body work together. It travels in the context,
// so that an Input of the user's may stand between them. For other readers it is nil.
type eventRequest struct {
	lastID    *string
	sent      bool
	noContent bool
}

type eventRequestKey struct{}

func eventRequestOf(ctx context.Context) *eventRequest {
	request, _ := ctx.Value(eventRequestKey{}).(*eventRequest)
	return request
}

func (e *eventRequest) prepare(request *http.Request) {
	if e == nil {
		return
	}
	if request.Header == nil {
		request.Header = http.Header{}
	}
	if request.Header.Get("Accept") == "" {
		request.Header.Set("Accept", eventStream)
	}
	if request.Header.Get("Cache-Control") == "" {
		request.Header.Set("Cache-Control", "no-cache") // as the standard asks, or a cache could replay old events
	}
	switch {
	case !e.sent:
		*e.lastID = request.Header.Get("Last-Event-ID") // the caller may be resuming
	case *e.lastID == "":
		request.Header.Del("Last-Event-ID")
	default:
		request.Header.Set("Last-Event-ID", *e.lastID)
	}
	e.sent = true
}

func (e *eventRequest) accept(response *http.Response) error {
	if e == nil {
		return nil
	}
	e.noContent = response.StatusCode == http.StatusNoContent
	contentType := response.Header.Get("Content-Type")
	if media, _, _ := mime.ParseMediaType(contentType); media != eventStream && !e.noContent {
		return fmt.Errorf("%w: its Content-Type is %q", ErrNotEventStream, contentType)
	}
	return nil
}
