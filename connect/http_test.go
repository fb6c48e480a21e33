package connect_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/connect"
	streamctx "github.com/millrace-go/millrace/context"
	"github.com/millrace-go/millrace/flux"
)

// A site is a server on an in-memory network.
type site struct {
	*httptest.Server
	t      *testing.T
	served chan error // what the handler returned
}

type handler = func(http.ResponseWriter, *http.Request) error

// overBothProtocols runs test in a bubble, for HTTP/1.1 and for HTTP/2.
func overBothProtocols(t *testing.T, test func(t *testing.T, start func(handler) site)) {
	for _, major := range []int{1, 2} {
		t.Run(fmt.Sprint("HTTP", major), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				test(t, func(handle handler) site {
					s := site{t: t, served: make(chan error, 4)}
					s.Server = httptest.NewTestServer(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
						assert.Equal(t, major, r.ProtoMajor)
						s.served <- handle(w, r)
					}))
					s.EnableHTTP2 = major == 2
					s.Config.WriteTimeout = time.Second
					return s
				})
			})
		})
	}
}

func (s site) request(method string, body io.Reader) *http.Request {
	request, err := http.NewRequestWithContext(s.t.Context(), method, "https://example.com/feed?token=secret", body)
	require.NoError(s.t, err)
	return request
}

func (s site) get() connect.Input { return connect.Body(s.Client(), s.request(http.MethodGet, nil)) }

func (s site) open() io.ReadCloser {
	body, err := s.get()(s.t.Context())
	require.NoError(s.t, err)
	return body
}

func ndjson[T any](src flux.Flux[T], options ...connect.ServeOption) handler {
	return func(w http.ResponseWriter, r *http.Request) error { return connect.ServeNDJSON(w, r, src, options...) }
}

func TestRareElementsArriveAtOnceAndLeavingCancels(t *testing.T) {
	overBothProtocols(t, func(t *testing.T, start func(handler) site) {
		s, began := start(ndjson(flux.Interval(time.Hour))), time.Now()
		got, err := connect.JSONLines[int](s.get()).Take(2).ToSlice(strict(t))
		assert.NoError(t, err)
		assert.Equal(t, []int{0, 1}, got)
		assert.ErrorIs(t, <-s.served, context.Canceled)
		assert.Less(t, time.Since(began), 2*time.Hour+time.Minute)
	})
}

func TestAStalledClientStopsTheSourceAndIsCutOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, client := net.Pipe() // unlike httptest's network, it has no buffer
		defer client.Close()
		defer server.Close()
		var made atomic.Int64
		src := flux.Range(0, 1000).DoOnNext(func(int) { made.Add(1) })
		go io.CopyN(io.Discard, client, int64(len("0\n1\n"))) //nolint:errcheck // made shows what it read
		began := time.Now()
		err := connect.ServeNDJSON(pipeResponse{httptest.NewRecorder(), server}, httptest.NewRequest(http.MethodGet, "/", nil), src)
		assert.ErrorIs(t, err, os.ErrDeadlineExceeded)
		assert.WithinRange(t, time.Now(), began.Add(connect.DefaultWriteTimeout), began.Add(connect.DefaultWriteTimeout+time.Millisecond))
		assert.EqualValues(t, 3, made.Load())
	})
}

type pipeResponse struct {
	*httptest.ResponseRecorder
	net.Conn
}

func (p pipeResponse) Write(b []byte) (int, error) { return p.Conn.Write(b) }

func TestAStalledClientOnLoopbackIsCutOff(t *testing.T) {
	served, element := make(chan error, 1), strings.Repeat("x", 64<<10)
	endless := flux.Range(0, math.MaxInt).Map(func(int) string { return element })
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		served <- connect.ServeNDJSON(w, r, endless, connect.WriteTimeout(time.Second/4))
	}))
	defer server.Close()
	response, err := server.Client().Get(server.URL)
	require.NoError(t, err)
	defer response.Body.Close()
	assert.ErrorIs(t, <-served, os.ErrDeadlineExceeded)
}

func TestALateFailureCannotPassForTheEnd(t *testing.T) {
	overBothProtocols(t, func(t *testing.T, start func(handler) site) {
		s := start(ndjson(oneThenDown()))
		got, err := connect.JSONLines[int](s.get()).ToSlice(strict(t))
		assert.Equal(t, []int{1}, got)
		requireLine(t, err, 2)
		assert.ErrorIs(t, <-s.served, errDown)
	})
	assert.PanicsWithValue(t, http.ErrAbortHandler, func() {
		_ = ndjson(oneThenDown())(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/", nil))
	}, "a writer with no deadline")
}

func TestAnEarlyFailureIsAStatus(t *testing.T) {
	overBothProtocols(t, func(t *testing.T, start func(handler) site) {
		s := start(ndjson(flux.Never[int]().Timeout(time.Hour)))
		err := failure(connect.Lines(s.get()))
		var status *connect.StatusError
		require.ErrorAs(t, err, &status)
		assert.Equal(t, http.StatusInternalServerError, status.Code)
		assert.EqualError(t, err, "connect: GET example.com/feed: status 500 Internal Server Error")
		assert.ErrorIs(t, <-s.served, millrace.ErrTimeout)
	})
}

func TestBodyResendsThePayloadOrRefuses(t *testing.T) {
	overBothProtocols(t, func(t *testing.T, start func(handler) site) {
		s := start(func(w http.ResponseWriter, r *http.Request) error {
			_, err := io.Copy(w, r.Body)
			return err
		})
		twice := func(payload io.Reader) ([]string, error) {
			echo := connect.Lines(connect.Body(s.Client(), s.request(http.MethodPost, payload)))
			return flux.Concat(echo, echo).ToSlice(strict(t))
		}
		got, err := twice(strings.NewReader("a"))
		assert.NoError(t, err)
		assert.Equal(t, []string{"a", "a"}, got)

		got, err = twice(io.MultiReader(strings.NewReader("a")))
		assert.ErrorIs(t, err, connect.ErrConsumed)
		assert.Equal(t, []string{"a"}, got)
	})
}

func TestASilentSSEStreamConnectsAndIsCancelled(t *testing.T) {
	overBothProtocols(t, func(t *testing.T, start func(handler) site) {
		s := start(func(w http.ResponseWriter, r *http.Request) error {
			return connect.ServeSSE(w, r, flux.Never[connect.Event]())
		})
		assert.NoError(t, s.open().Close())
		assert.ErrorIs(t, <-s.served, context.Canceled)
	})
}

// leaving is the writer of a client that goes away during the flush.
type leaving struct {
	http.ResponseWriter
	leave func()
}

func (w leaving) FlushError() error {
	w.leave()
	return errDown
}

func (leaving) SetWriteDeadline(time.Time) error { return nil }

func TestAClientThatLeavesDuringTheHeaderCancelsTheStream(t *testing.T) {
	ctx, leave := context.WithCancel(t.Context())
	request := httptest.NewRequestWithContext(ctx, http.MethodGet, "/", nil)
	err := connect.ServeSSE(leaving{httptest.NewRecorder(), leave}, request, flux.Never[connect.Event]())
	assert.ErrorIs(t, err, context.Canceled)
	assert.ErrorIs(t, err, errDown)
}

func TestHeadSubscribesToNothing(t *testing.T) {
	w := httptest.NewRecorder()
	assert.NoError(t, connect.ServeSSE(w, httptest.NewRequest(http.MethodHead, "/", nil), flux.Error[connect.Event](errDown)))
	assert.Equal(t, "text/event-stream", w.Header().Get("Content-Type"))
}

func TestTextCannotForgeAnEvent(t *testing.T) {
	overBothProtocols(t, func(t *testing.T, start func(handler) site) {
		for event, want := range map[connect.Event]string{
			{Data: "a\n\nevent: b\r\rid: c\r\n"}: "data: a\ndata: \ndata: event: b\ndata: \ndata: id: c\ndata: \n\n",
			{Comment: "a\rdata: b"}:              ": a\n: data: b\n\n",
			{Data: " a", Retry: time.Second}:     "retry: 1000\ndata:  a\n\n",
			{Retry: time.Second}:                 "retry: 1000\n\n",
			{Name: "empty"}:                      "event: empty\ndata: \n\n",
			{Name: "a\ndata: b"}:                 "",
			{ID: "a\r"}:                          "",
			{ID: "a\x00"}:                        "",
			{Retry: -1}:                          "",
		} {
			s := start(func(w http.ResponseWriter, r *http.Request) error { return connect.ServeSSE(w, r, flux.Just(event)) })
			got, err := connect.Chunks(s.get(), 1024).ToSlice(strict(t))
			assert.Equal(t, want, string(slices.Concat(got...)))
			assert.Equal(t, want == "", err != nil)
			assert.Equal(t, want == "", errors.Is(<-s.served, millrace.ErrInvalidArgument))
		}
	})
}

func TestAWriterThatHidesFlushIsReported(t *testing.T) {
	type middleware struct{ http.ResponseWriter }
	var dropped error
	ctx := streamctx.WithDroppedErrorHook(t.Context(), func(_ context.Context, err error) { dropped = err })
	assert.PanicsWithValue(t, http.ErrAbortHandler, func() {
		_ = connect.ServeNDJSON(middleware{httptest.NewRecorder()}, httptest.NewRequestWithContext(ctx, http.MethodGet, "/", nil), flux.Just(1))
	})
	assert.ErrorIs(t, dropped, http.ErrNotSupported)
	assert.ErrorContains(t, dropped, "flushing a connect_test.middleware")
}

func TestAResponseMayStreamFromItsRequest(t *testing.T) {
	const count = 50_000 // bodies past what is read ahead, and within what net/http would discard
	overBothProtocols(t, func(t *testing.T, start func(handler) site) {
		s := start(func(w http.ResponseWriter, r *http.Request) error {
			return connect.ServeNDJSON(w, r, connect.JSONLines[int](connect.Reader(r.Body)).Buffer(1000))
		})
		request := s.request(http.MethodPost, strings.NewReader(strings.Repeat("1\n", count)))
		batches, err := connect.JSONLines[[]int](connect.Body(s.Client(), request)).Count().Block(strict(t))
		assert.NoError(t, err)
		assert.EqualValues(t, count/1000, batches)
		assert.NoError(t, <-s.served)
	})
}

func TestLeavingCancelsThoughTheRequestWasNotRead(t *testing.T) {
	overBothProtocols(t, func(t *testing.T, start func(handler) site) {
		s := start(ndjson(flux.Just(1).ConcatWith(flux.Never[int]())))
		_, err := connect.Lines(connect.Body(s.Client(), s.request(http.MethodPost, strings.NewReader("{}")))).BlockFirst(strict(t))
		assert.NoError(t, err)
		assert.ErrorIs(t, <-s.served, context.Canceled)
	})
}
