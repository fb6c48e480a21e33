package connect_test

import (
	"context"
	"database/sql"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/connect"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/tck"
)

// conforms runs the TCK on a source, which fails when it is asked for -1 elements.
func conforms[T any](t *testing.T, name string, create func(n int) flux.Flux[T], options ...tck.Option) {
	t.Run(name, func(t *testing.T) {
		tck.VerifyPublisher(t, func(n int64) millrace.Publisher[T] { return create(int(n)) },
			append(options, tck.Strict(), tck.ConcurrentCalls(), tck.Failing(func() flux.Flux[T] { return create(-1) }))...)
	})
}

func repeated(s string, n int) connect.Input {
	if n < 0 {
		return func(context.Context) (io.ReadCloser, error) { return nil, errDown }
	}
	return text(strings.Repeat(s, n))
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// A queryOnce opens its database within the TCK's bubble, and leaves no goroutine there.
type queryOnce struct{ failure error }

func (q queryOnce) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	db := sql.OpenDB(&series{failure: q.failure})
	context.AfterFunc(ctx, func() { db.Close() })
	return db.QueryContext(ctx, query, args...)
}

func TestSourcesConform(t *testing.T) {
	conforms(t, "Lines", func(n int) flux.Flux[string] { return connect.Lines(repeated("a\n", n)) })
	conforms(t, "NumberedLines", func(n int) flux.Flux[connect.Line] { return connect.NumberedLines(repeated("a\n", n)) })
	conforms(t, "JSONLines", func(n int) flux.Flux[int] { return connect.JSONLines[int](repeated("1\n\n", n)) })
	conforms(t, "Chunks", func(n int) flux.Flux[[]byte] { return connect.Chunks(repeated("ab", n), 2) })
	conforms(t, "Body", func(n int) flux.Flux[string] {
		client := &http.Client{Transport: roundTripper(func(r *http.Request) (*http.Response, error) {
			body, err := repeated("a\n", n)(r.Context())
			if err != nil {
				return nil, err
			}
			return &http.Response{StatusCode: http.StatusOK, Body: body}, nil
		})}
		return connect.Lines(connect.Body(client, &http.Request{URL: httptest.NewRequest(http.MethodGet, "/", nil).URL}))
	})
	conforms(t, "Pages", func(n int) flux.Flux[int] {
		return connect.Pages(func(_ context.Context, offset int) ([]int, int, error) {
			switch {
			case n < 0:
				return nil, 0, errDown
			case n-offset <= 3:
				return make([]int, n-offset), 0, nil
			}
			return make([]int, 3), offset + 3, nil
		})
	})
	conforms(t, "Rows", func(n int) flux.Flux[int] {
		if n < 0 {
			return connect.Rows(queryOnce{errDown}, scanInt, "", 0)
		}
		return connect.Rows(queryOnce{}, scanInt, "", n)
	})
	conforms(t, "Walk", func(n int) flux.Flux[connect.Entry] {
		if n < 0 {
			return connect.Walk(fstest.MapFS{}, "missing")
		}
		files := fstest.MapFS{}
		for i := range n - 1 {
			files[fmt.Sprint(i)] = &fstest.MapFile{}
		}
		return connect.Walk(files, ".")
	}, tck.MinElements(1))
	conforms(t, "FromSeq2", func(n int) flux.Flux[int] {
		return connect.FromSeq2(func(yield func(int, error) bool) {
			if n < 0 {
				yield(0, errDown)
			}
			for i := 0; i < n && yield(i, nil); {
				i++
			}
		})
	})
	conforms(t, "FromPairs", func(n int) flux.Flux[connect.Pair[int, int]] {
		if n < 0 {
			return connect.FromPairs(func(func(int, int) bool) { panic(errDown) })
		}
		return connect.FromPairs(slices.All(make([]int, n)))
	})
	conforms(t, "FromRxGo", func(n int) flux.Flux[int] {
		items := []rxItem{{E: errDown}}
		if n >= 0 {
			items = slices.Repeat([]rxItem{{V: 1}}, n)
		}
		return connect.FromRxGo[int](func(ctx context.Context) *rxObservable { return rxJust(items, rxWithContext(ctx)) })
	})
	conforms(t, "CSV", func(n int) flux.Flux[struct{ A int }] {
		if n < 0 {
			return connect.CSV[struct{ A int }](text("b"))
		}
		return connect.CSV[struct{ A int }](text("a\n" + strings.Repeat("1\n", n)))
	})
	conforms(t, "Events", func(n int) flux.Flux[connect.Event] { return connect.Events(repeated("data: a\n\n", n)) })
	conforms(t, "Receive", func(n int) flux.Flux[int] {
		return flux.Defer(func(context.Context) flux.Flux[int] {
			left := n
			return connect.Receive(func() (int, error) {
				switch left--; {
				case n < 0:
					return 0, errDown
				case left < 0:
					return 0, io.EOF
				}
				return left, nil
			})
		})
	})
}
