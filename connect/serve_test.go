package connect_test

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/connect"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/resilience"
	"github.com/millrace-go/millrace/schedulers"
)

func sse(src flux.Flux[connect.Event], options ...connect.ServeOption) handler {
	return func(w http.ResponseWriter, r *http.Request) error { return connect.ServeSSE(w, r, src, options...) }
}

func TestARefusedSSEStreamGetsItsStatus(t *testing.T) {
	overBothProtocols(t, func(t *testing.T, start func(handler) site) {
		full, never := resilience.NewBulkhead("tenant", 1, 0), flux.Never[connect.Event]()
		defer never.Guard(full).SubscribeFunc(t.Context(), nil, func(error) {}, nil).Cancel()
		busy := connect.ErrorStatus(func(error) int { return http.StatusTooManyRequests })
		for i, handle := range []handler{
			sse(never.Guard(full), busy),
			sse(flux.Error[connect.Event](errDown), busy),
			sse(connect.Events(text("")).Guard(full), busy),
			sse(flux.Just(0).TryMap(func(context.Context, int) (connect.Event, error) { return connect.Event{}, errDown }), busy),
			sse(flux.FlatMapMany(mono.FromFunc(func(context.Context) (int, error) { return 0, errDown }), func(int) flux.Flux[connect.Event] { return never }), busy),
			sse(never.Timeout(time.Hour), busy, connect.AwaitFirstEvent()),
		} {
			assert.ErrorContains(t, failure(connect.Events(start(handle).get())), "status 429", "handler %d", i)
		}
	})
}

func TestASourceThatBlocksDoesNotHoldTheHeaderBack(t *testing.T) {
	overBothProtocols(t, func(t *testing.T, start func(handler) site) {
		created := flux.Create(func(ctx context.Context, _ func(connect.Event) bool) error {
			<-ctx.Done()
			return nil
		})
		generated := flux.Generate(0, func(ctx context.Context, _ *int) (connect.Event, bool, error) {
			<-ctx.Done()
			return connect.Event{}, false, nil
		})
		inner := flux.Just(1).FlatMap(func(int) flux.Flux[connect.Event] { return created }, 2)
		for _, src := range []flux.Flux[connect.Event]{created, generated, inner, created.Guard(resilience.NewBulkhead("free", 1, 0))} {
			s, began := start(sse(src)), time.Now()
			assert.NoError(t, s.open().Close())
			assert.Zero(t, time.Since(began))
			assert.ErrorIs(t, <-s.served, context.Canceled)
		}
	})
}

func TestHeartbeatsFillSilencesAndEndWithTheStream(t *testing.T) {
	overBothProtocols(t, func(t *testing.T, start func(handler) site) {
		after := func(d time.Duration) flux.Flux[connect.Event] {
			return flux.Just(connect.Event{Data: "a"}).DelaySubscription(d)
		}
		s := start(sse(flux.Concat(after(40*time.Second), after(10*time.Second), after(20*time.Second))))
		response, err := s.Client().Do(s.request(http.MethodGet, nil))
		require.NoError(t, err)
		defer response.Body.Close()
		got, err := io.ReadAll(response.Body)
		assert.NoError(t, err)
		assert.Equal(t, ":\n\n:\n\ndata: a\n\ndata: a\n\n:\n\ndata: a\n\n", string(got))
		assert.Equal(t, "no", response.Header.Get("X-Accel-Buffering"))
		assert.NoError(t, <-s.served)
	})
}

func TestStatusErrorKeepsTheStartOfTheBodyHoweverSlowlyItComes(t *testing.T) {
	overBothProtocols(t, func(t *testing.T, start func(handler) site) {
		for body, want := range map[string]string{"too long": "too long", strings.Repeat("x", 5000): strings.Repeat("x", 4096)} {
			s := start(func(w http.ResponseWriter, r *http.Request) error {
				control := http.NewResponseController(w)
				_ = control.SetWriteDeadline(time.Time{})
				w.WriteHeader(http.StatusBadRequest)
				_ = control.Flush()
				time.Sleep(time.Minute)
				say(body)(w, r)
				err := control.Flush()
				if body != want {
					<-r.Context().Done() // the body never ends
				}
				return err
			})
			var refusal *connect.StatusError
			require.ErrorAs(t, failure(connect.Lines(s.get())), &refusal)
			assert.Equal(t, want, refusal.Body)
		}
	})
}

func TestAnErrorBodyThatStallsEndsWithTheStream(t *testing.T) {
	overBothProtocols(t, func(t *testing.T, start func(handler) site) {
		s := start(func(w http.ResponseWriter, r *http.Request) error {
			control := http.NewResponseController(w)
			_ = control.SetWriteDeadline(time.Time{})
			w.WriteHeader(http.StatusBadRequest)
			_ = control.Flush()
			<-r.Context().Done()
			return nil
		})
		assert.ErrorIs(t, failure(connect.Lines(s.get()).Timeout(time.Minute)), millrace.ErrTimeout)
		assert.NoError(t, <-s.served)
	})
}

func TestRetryAfter(t *testing.T) {
	const invalid = -1
	for value, want := range map[string]time.Duration{
		"120": 2 * time.Minute, "0": 0, "99999999999999999999": 9223372036 * time.Second,
		"Sun, 06 Nov 1994 08:50:00 GMT": time.Minute, "Sun, 06 Nov 1994 08:00:00 GMT": 0,
		"": invalid, "-1": invalid, "soon": invalid,
	} {
		refusal := connect.StatusError{Header: http.Header{"Retry-After": {value}, "Date": {"Sun, 06 Nov 1994 08:49:00 GMT"}}}
		got, ok := refusal.RetryAfter()
		assert.Equal(t, want != invalid, ok, value)
		assert.Equal(t, max(0, want), got, value)
	}
}

// stalledUpload sends one line and no more.
func stalledUpload(t *testing.T, s site) *http.Request {
	r, w := io.Pipe()
	t.Cleanup(func() { w.Close() })
	go io.WriteString(w, "1\n") //nolint:errcheck // the handler checks what came
	return s.request(http.MethodPost, r)
}

func TestCancellingEndsABlockedReadOfTheRequest(t *testing.T) {
	overBothProtocols(t, func(t *testing.T, start func(handler) site) {
		numbers := func(r *http.Request) flux.Flux[int] {
			return connect.JSONLines[int](connect.Reader(r.Body)).Timeout(time.Minute)
		}
		for _, handle := range []handler{
			func(w http.ResponseWriter, r *http.Request) error { return connect.ServeNDJSON(w, r, numbers(r)) },
			func(w http.ResponseWriter, r *http.Request) error {
				return connect.ServeNDJSON(w, r, numbers(r).Count())
			},
		} {
			s := start(handle)
			assert.Error(t, failure(connect.Lines(connect.Body(s.Client(), stalledUpload(t, s)))))
			assert.ErrorIs(t, <-s.served, millrace.ErrTimeout)
		}
	})
}

// dial serves handle on loopback, and sends it a raw request.
func dial(t *testing.T, handle handler, request string) (net.Conn, <-chan error) {
	served := make(chan error, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { served <- handle(w, r) }))
	t.Cleanup(server.Close)
	conn, err := net.Dial("tcp", server.Listener.Addr().String())
	require.NoError(t, err)
	t.Cleanup(func() { conn.Close() })
	_, err = io.WriteString(conn, request)
	require.NoError(t, err)
	return conn, served
}

func TestAnyHandlerCanLeaveAStalledRequest(t *testing.T) {
	for _, test := range []struct {
		header string
		limit  bool
	}{{}, {limit: true}, {header: "Expect: 100-continue\r\n"}} {
		_, served := dial(t, func(w http.ResponseWriter, r *http.Request) error {
			if test.limit {
				r.Body = http.MaxBytesReader(w, r.Body, 100)
			}
			return failure(connect.Lines(connect.Reader(r.Body)).PublishOn(schedulers.Parallel()).TakeUntil(func(string) bool { return true }))
		}, "POST / HTTP/1.1\r\nHost: x\r\n"+test.header+"Content-Length: 50\r\n\r\n1\n")
		assert.NoError(t, <-served)
	}
}

func TestOnlyAWholeResponseEndsInOrderOverHTTP10(t *testing.T) {
	for src, fails := range map[*flux.Flux[int]]bool{new(oneThenDown()): true, new(flux.Just(1)): false} {
		conn, served := dial(t, ndjson(*src), "GET / HTTP/1.0\r\n\r\n")
		response, err := http.ReadResponse(bufio.NewReader(conn), nil)
		if err == nil {
			_, err = io.ReadAll(response.Body)
			response.Body.Close()
		}
		assert.Equal(t, fails, err != nil)
		assert.Equal(t, fails, <-served != nil)
	}
}

func TestLeavingAPostCancelsAStreamThatHasSentNothing(t *testing.T) {
	overBothProtocols(t, func(t *testing.T, start func(handler) site) {
		s := start(ndjson(flux.Never[int]()))
		assert.ErrorIs(t, failure(connect.Lines(connect.Body(s.Client(), s.request(http.MethodPost, strings.NewReader("{}")))).Timeout(time.Minute)), millrace.ErrTimeout)
		assert.ErrorIs(t, <-s.served, context.Canceled)
	})
}

func TestAStreamMayReadItsRequestLateOrAsEvents(t *testing.T) {
	overBothProtocols(t, func(t *testing.T, start func(handler) site) {
		echo := func(r *http.Request) flux.Flux[connect.Event] { return connect.Events(connect.Reader(r.Body)) }
		for _, handle := range []handler{
			func(w http.ResponseWriter, r *http.Request) error { return connect.ServeSSE(w, r, echo(r)) },
			func(w http.ResponseWriter, r *http.Request) error {
				return connect.ServeSSE(w, r, echo(r).DelaySubscription(time.Minute), connect.AwaitFirstEvent())
			},
		} {
			s := start(handle)
			got, err := connect.Events(connect.Body(s.Client(), s.request(http.MethodPost, strings.NewReader("data: a\n\n")))).ToSlice(strict(t))
			assert.NoError(t, err)
			assert.Equal(t, []connect.Event{{Data: "a"}}, got)
		}
	})
}

func TestACallbackGetsTheWholeRequestWheneverItReads(t *testing.T) {
	overBothProtocols(t, func(t *testing.T, start func(handler) site) {
		for _, pauses := range [][2]time.Duration{{0, 0}, {time.Minute, 0}, {0, time.Minute}} {
			s := start(func(w http.ResponseWriter, r *http.Request) error {
				return connect.ServeNDJSON(w, r, mono.FromFunc(func(context.Context) (string, error) {
					var body strings.Builder
					for _, pause := range pauses {
						time.Sleep(pause)
						if _, err := io.CopyN(&body, r.Body, 2); err != nil {
							return "", err
						}
					}
					return body.String(), nil
				}))
			})
			got, err := connect.JSONLines[string](connect.Body(s.Client(), s.request(http.MethodPost, strings.NewReader("abcd")))).ToSlice(strict(t))
			assert.NoError(t, err)
			assert.Equal(t, []string{"abcd"}, got)
		}
	})
}

func TestAWrapperInTheRequestOrInTheStreamMayBeReadLate(t *testing.T) {
	overBothProtocols(t, func(t *testing.T, start func(handler) site) {
		for _, lines := range []func(*http.Request) flux.Flux[string]{
			func(r *http.Request) flux.Flux[string] {
				r.Body = io.NopCloser(bufio.NewReader(r.Body))
				return connect.Lines(connect.Reader(r.Body))
			},
			func(r *http.Request) flux.Flux[string] {
				return connect.Lines(func(context.Context) (io.ReadCloser, error) { return io.NopCloser(bufio.NewReader(r.Body)), nil })
			},
		} {
			s := start(func(w http.ResponseWriter, r *http.Request) error {
				return connect.ServeNDJSON(w, r, lines(r).DelaySubscription(time.Minute))
			})
			got, err := connect.JSONLines[string](connect.Body(s.Client(), s.request(http.MethodPost, strings.NewReader("abcd")))).ToSlice(strict(t))
			assert.NoError(t, err)
			assert.Equal(t, []string{"abcd"}, got)
		}
	})
}

func TestAWrapperThatFindsTheRequestReadGetsAnErrorAndNotAnEmptyBody(t *testing.T) {
	overBothProtocols(t, func(t *testing.T, start func(handler) site) {
		s := start(func(w http.ResponseWriter, r *http.Request) error {
			return connect.ServeNDJSON(w, r, connect.Lines(connect.Reader(bufio.NewReader(r.Body))).DelaySubscription(time.Minute))
		})
		got, _ := connect.JSONLines[string](connect.Body(s.Client(), s.request(http.MethodPost, strings.NewReader("abcd")))).ToSlice(strict(t))
		if err := <-s.served; s.EnableHTTP2 {
			assert.NoError(t, err)
			assert.Equal(t, []string{"abcd"}, got)
		} else {
			assert.ErrorIs(t, err, http.ErrBodyReadAfterClose)
		}
	})
}
