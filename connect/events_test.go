package connect_test

import (
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/millrace-go/millrace/connect"
)

func TestEventsAreReadAsTheStandardSays(t *testing.T) {
	type events = []connect.Event
	for input, want := range map[string]events{
		"data: a\ndata:  b\ndata:c\ndata\n\n":                  {{Data: "a\n b\nc\n"}},
		"\uFEFFdata: a\r\rdata: b\r\n\r\ndata: c\n\r":          {{Data: "a"}, {Data: "b"}, {Data: "c"}},
		": x\ndata: a\nid: 1\n\ndata: b\n\nid\ndata: c\n\n":    {{Data: "a", ID: "1"}, {Data: "b", ID: "1"}, {Data: "c"}},
		"data\n\ndata\ndata\n\ndata:":                          {{}, {Data: "\n"}},
		"event: x\nid: 7\n\ndata: a\nid: \x00\n\n":             {{Data: "a", ID: "7"}},
		"event: x\ndata: a\n\nData: b\ndata : c\ndata: d\n\n":  {{Data: "a", Name: "x"}, {Data: "d"}},
		"retry: 20\n\nretry: +5\nretry:\nretry: 1s\ndata:\n\n": {{Retry: 20 * time.Millisecond}},
		"retry: 99999999999999999999s\ndata: a\n\n":            {{Data: "a"}},
		"data: \xffa\n\n":   {{Data: "\uFFFDa"}},
		"data: cut short\n": nil,
	} {
		for _, in := range []connect.Input{text(input), byteByByte(input)} {
			got, err := connect.Events(in).ToSlice(strict(t))
			assert.NoError(t, err)
			assert.Equal(t, want, got, "%q", input)
		}
	}
}

func TestAnEventIsSentWithoutWaitingForMore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, w := io.Pipe()
		go io.WriteString(w, "data: a\r\r") //nolint:errcheck // the event is checked
		got, err := connect.Events(connect.Reader(r)).BlockFirst(strict(t))
		assert.NoError(t, err)
		assert.Equal(t, "a", got.Data)
	})
}

func TestEventsHaveALimit(t *testing.T) {
	small := ": " + strings.Repeat("x", 100) + "\ndata: 1234\n\n"
	for _, large := range []string{"data: 12345", "data\ndata\ndata\n\n"} {
		got, err := connect.Events(text(small+small+large), connect.MaxEventBytes(10)).ToSlice(strict(t))
		assert.Len(t, got, 2)
		assert.ErrorIs(t, err, connect.ErrLineTooLong)
		assert.ErrorContains(t, err, "MaxEventBytes is 10")
	}
}

// script answers each request with the next of the handlers, and notes its Last-Event-ID.
func script(lastIDs *[]string, handlers ...http.HandlerFunc) handler {
	var mu sync.Mutex
	return func(w http.ResponseWriter, r *http.Request) error {
		mu.Lock()
		defer mu.Unlock()
		*lastIDs = append(*lastIDs, r.Header.Get("Last-Event-ID"))
		w.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
		handlers[len(*lastIDs)-1](w, r)
		return nil
	}
}

func say(s string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, s) }
}

func status(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
}

func TestReconnectResumesAtTheLastWholeEvent(t *testing.T) {
	overBothProtocols(t, func(t *testing.T, start func(handler) site) {
		var lastIDs []string
		s, began := start(script(&lastIDs, func(w http.ResponseWriter, r *http.Request) {
			say("id: 1\ndata: a\n\nid: 2\ndata: half")(w, r)
			_ = http.NewResponseController(w).Flush()
			panic(http.ErrAbortHandler)
		}, say("retry: 60000\nid: 2\ndata: b\n\n"), status(http.StatusNoContent))), time.Now()
		got, err := connect.Events(s.get(), connect.Reconnect(1, time.Hour)).ToSlice(strict(t))
		assert.NoError(t, err)
		assert.Equal(t, []connect.Event{{ID: "1", Data: "a"}, {ID: "2", Data: "b", Retry: time.Minute}}, got)
		assert.Equal(t, []string{"", "1", "2"}, lastIDs)
		assert.Equal(t, time.Hour+time.Minute, time.Since(began))
	})
}

func TestReconnectGivesUp(t *testing.T) {
	overBothProtocols(t, func(t *testing.T, start func(handler) site) {
		for want, handlers := range map[string][]http.HandlerFunc{
			"2 attempts to reconnect": {say(""), say(""), say("")},
			"status 503":              {say(""), status(http.StatusServiceUnavailable)},
			`Content-Type is "text/html"`: {func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", "text/html")
			}},
		} {
			var lastIDs []string
			assert.ErrorContains(t, failure(connect.Events(start(script(&lastIDs, handlers...)).get(), connect.Reconnect(2, time.Second))), want)
			assert.Len(t, lastIDs, len(handlers))
		}
	})
}

func TestEventsAreRequestedAsABrowserDoes(t *testing.T) {
	overBothProtocols(t, func(t *testing.T, start func(handler) site) {
		s := start(script(new([]string), func(_ http.ResponseWriter, r *http.Request) {
			assert.Equal(t, "text/event-stream", r.Header.Get("Accept"))
			assert.Equal(t, "no-cache", r.Header.Get("Cache-Control"))
		}))
		assert.NoError(t, failure(connect.Events(s.get())))
	})
}
