package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

// A reply is what the upstream does with one request.
type reply struct {
	after      time.Duration
	status     int
	retryAfter string
	events     string
	staysOpen  bool
}

func (r reply) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	_, _ = io.Copy(io.Discard, request.Body)
	select {
	case <-time.After(r.after):
	case <-request.Context().Done():
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Retry-After", r.retryAfter)
	w.WriteHeader(max(r.status, http.StatusOK))
	_, _ = io.WriteString(w, r.events)
	if r.staysOpen {
		_ = http.NewResponseController(w).Flush()
		<-request.Context().Done()
	}
}

func TestTheRelayHedgesRetriesAndGivesUpOnTime(t *testing.T) {
	const (
		a, b, done = "data: {\"text\":\"a\"}\n\n", "data: {\"text\":\"b\"}\n\n", "data: [DONE]\n\n"
		s          = time.Second
	)
	for name, c := range map[string]struct {
		replies []reply
		answer  string
		status  int
		takes   time.Duration
	}{
		"a prompt answer is not hedged":     {[]reply{{after: s, events: a + b + done}}, "ab", 0, s},
		"an empty answer":                   {[]reply{{events: done}}, "", 0, 0},
		"the hedge wins":                    {[]reply{{staysOpen: true}, {after: s, events: b + done}}, "b", 0, 3 * s},
		"the hedge loses":                   {[]reply{{after: 3 * s, events: a + done}, {staysOpen: true}}, "a", 0, 3 * s},
		"the hedge fails":                   {[]reply{{after: 3 * s, events: a + done}, {status: 500}}, "a", 0, 3 * s},
		"the hedge wins and is cut short":   {[]reply{{staysOpen: true}, {events: b}}, "b", 502, 2 * s},
		"a short Retry-After is waited for": {[]reply{{status: 429, retryAfter: "1"}, {events: a + done}}, "a", 0, s},
		"a long one is passed on":           {[]reply{{status: 429, retryAfter: "30"}}, "", 503, 0},
		"a bad request is not repeated":     {[]reply{{status: 400}}, "", 502, 0},
		"no retry after a token":            {[]reply{{events: a}}, "a", 502, 0},
		"an event that is no token":         {[]reply{{events: a + "data: {\"error\":1}\n\n" + done}}, "a", 502, 0},
		"no first token":                    {[]reply{{staysOpen: true}, {staysOpen: true}}, "", 504, 5 * s},
		"no end":                            {[]reply{{events: a, staysOpen: true}}, "a", 504, 60 * s},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var requests, open atomic.Int64
				server := httptest.NewTestServer(t, http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
					open.Add(1)
					defer open.Add(-1)
					c.replies[min(int(requests.Add(1)), len(c.replies))-1].ServeHTTP(w, request)
				}))
				client := server.Client()
				r := newRelay(upstream{client, server.URL}, limits{perTenant: 1, hedgeAfter: 2 * s, firstToken: 5 * s, answer: 60 * s})

				start := time.Now()
				answer, err := join(r.complete("acme", "hello").Seq(t.Context()))
				assert.Equal(t, c.takes, time.Since(start))
				assert.Equal(t, c.answer, answer)
				if c.status == 0 {
					assert.NoError(t, err)
				} else if assert.Error(t, err) {
					assert.Equal(t, c.status, failureOf(err).status, "%v", err)
				}

				synctest.Wait()
				assert.Len(t, c.replies, int(requests.Load()))
				assert.Zero(t, open.Load())
				assert.Zero(t, r.tenants.For("acme").Stats().InUse)
			})
		})
	}
}
