package connect

import (
	"bytes"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
)

const eventStream = "text/event-stream"

// DefaultHeartbeat is how long [ServeSSE] stays silent without [Heartbeat].
const DefaultHeartbeat = 15 * time.Second

// Heartbeat sets how long [ServeSSE] may be silent before it sends a comment, which
// keeps proxies from closing the connection. Zero sends none.
func Heartbeat(d time.Duration) ServeOption { return func(s *serveSettings) { s.heartbeat = d } }

// AwaitFirstEvent makes [ServeSSE] hold the header back until the first event, so
// that any failure before it, such as an upstream's, gets its [ErrorStatus].
func AwaitFirstEvent() ServeOption { return func(s *serveSettings) { s.headerFirst = false } }

// An Event is a server-sent event. Every field is optional.
type Event struct {
	Data    string        // any text; the client gets each CR or CRLF in it as LF
	Name    string        // the type of event, "message" if empty
	ID      string        // comes back in Last-Event-ID when the client reconnects
	Retry   time.Duration // how long the client should wait before it reconnects; alone, it makes no event
	Comment string        // ignored by clients; without Data it makes a heartbeat, not an event
}

// ServeSSE answers r with the elements of src as server-sent events. It behaves as
// [ServeNDJSON] does, but for two things. It sends the header as soon as it has
// subscribed, so that a client of a silent stream knows that it is connected, while a
// stream that is refused at once still gets its [ErrorStatus]; see [AwaitFirstEvent].
// And it sends a comment whenever the stream has been silent for [Heartbeat].
//
// No text can forge a field or an event: Data and Comment are sent line by line,
// and a line break or NUL in Name or ID fails the stream with
// [millrace.ErrInvalidArgument].
func ServeSSE(w http.ResponseWriter, r *http.Request, src millrace.Publisher[Event], options ...ServeOption) error {
	defaults := serveSettings{contentType: eventStream, headerFirst: true, heartbeat: DefaultHeartbeat, filler: ":\n\n"}
	return serve("ServeSSE", w, r, src, defaults, options, encodeEvent)
}

func encodeEvent(to *bytes.Buffer, e Event) error {
	if e.Retry < 0 || !isOneLine(e.Name) || !isOneLine(e.ID) {
		const want = "no line break or NUL"
		return fault.Check("ServeSSE").AtLeast("Event.Retry", e.Retry, 0).
			That(isOneLine(e.Name), "Event.Name", strconv.Quote(e.Name), want).
			That(isOneLine(e.ID), "Event.ID", strconv.Quote(e.ID), want).Err
	}
	if e.Comment != "" {
		writeField(to, ": ", e.Comment)
	}
	if e.Name != "" {
		writeField(to, "event: ", e.Name)
	}
	if e.ID != "" {
		writeField(to, "id: ", e.ID)
	}
	if e.Retry > 0 {
		writeField(to, "retry: ", strconv.FormatInt(e.Retry.Milliseconds(), 10))
	}
	onlyRetry := e.Retry > 0 && e == Event{Retry: e.Retry}
	if e.Data != "" || e.Comment == "" && !onlyRetry {
		writeField(to, "data: ", e.Data)
	}
	return to.WriteByte('\n')
}

func isOneLine(text string) bool {
	for i := range len(text) {
		if c := text[i]; c == '\r' || c == '\n' || c == 0 {
			return false
		}
	}
	return true
}

// writeField repeats prefix for each line of value.
func writeField(to *bytes.Buffer, prefix, value string) {
	if strings.Contains(value, "\r") {
		value = strings.ReplaceAll(strings.ReplaceAll(value, "\r\n", "\n"), "\r", "\n")
	}
	for more := true; more; {
		var line string
		line, value, more = strings.Cut(value, "\n")
		to.WriteString(prefix)
		to.WriteString(line)
		to.WriteByte('\n')
	}
}
