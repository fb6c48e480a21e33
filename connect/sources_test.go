package connect_test

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"io"
	"io/fs"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/connect"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/inspect"
)

func TestPagesFetchesOnlyWhatIsWanted(t *testing.T) {
	for take, want := range map[int]struct{ cursors, discarded []int }{
		0: {}, 1: {[]int{0}, []int{1}}, 2: {[]int{0}, nil}, 3: {[]int{0, 2}, []int{3}},
	} {
		var cursors, discarded []int
		got, err := connect.Pages(func(_ context.Context, offset int) ([]int, int, error) {
			cursors = append(cursors, offset)
			return []int{offset, offset + 1}, offset + 2, nil
		}).Take(take).DoOnDiscard(func(n int) { discarded = append(discarded, n) }).ToSlice(strict(t))
		assert.NoError(t, err)
		assert.Len(t, got, take)
		assert.Equal(t, want.cursors, cursors)
		assert.Equal(t, want.discarded, discarded)
	}
}

func TestPagesEnds(t *testing.T) {
	_, err := connect.Pages(func(context.Context, string) ([]int, string, error) { return nil, "same", nil }).ToSlice(strict(t))
	assert.ErrorContains(t, err, "page 2 gave its own cursor")
	_, err = connect.Pages(func(_ context.Context, page int) ([]int, int, error) { return nil, page%7 + 1, nil }).ToSlice(strict(t))
	assert.ErrorContains(t, err, "an earlier page's cursor")

	ctx, cancel := context.WithCancel(strict(t))
	_, err = connect.Pages(func(_ context.Context, page int) ([]int, int, error) {
		if page == 5 {
			cancel()
		}
		return nil, page + 1, nil
	}).ToSlice(ctx)
	assert.ErrorIs(t, err, context.Canceled, "endless empty pages")
}

func TestRowsReleaseTheirConnectionOnEveryEnding(t *testing.T) {
	for name, test := range map[string]struct {
		take, moved int
		scan        func(*sql.Rows) (int, error)
		failure     error
		want        string
	}{
		"completion":   {take: 9, moved: 5, scan: scanInt},
		"cancel":       {take: 2, moved: 2, scan: scanInt},
		"driver error": {take: 9, moved: 5, scan: scanInt, failure: errDown, want: "down"},
		"scan error":   {take: 9, moved: 1, scan: func(*sql.Rows) (int, error) { return 0, errDown }, want: "row 1: down"},
		"scan panic":   {take: 9, moved: 1, scan: func(*sql.Rows) (int, error) { panic("oops") }, want: "oops"},
	} {
		t.Run(name, func(t *testing.T) {
			table := &series{failure: test.failure}
			db := sql.OpenDB(table)
			defer db.Close()
			_, err := connect.Rows(db, test.scan, "", 5).Take(test.take).ToSlice(strict(t))
			if test.want == "" {
				assert.NoError(t, err)
			} else {
				assert.ErrorContains(t, err, test.want)
			}
			assert.EqualValues(t, test.moved, table.moved.Load())
			assert.EqualValues(t, 1, table.closed.Load())
			assert.Zero(t, db.Stats().InUse)
		})
	}
}

// A lockedFS cannot list the directory "b".
type lockedFS struct {
	fstest.MapFS
	listed []string
}

func (l *lockedFS) ReadDir(name string) ([]fs.DirEntry, error) {
	if l.listed = append(l.listed, name); name == "b" {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrPermission}
	}
	return l.MapFS.ReadDir(name)
}

func TestWalk(t *testing.T) {
	files := &lockedFS{MapFS: fstest.MapFS{"a/1": {}, "b/2": {}, "c/3": {}}}
	paths := func(root string, take int, options ...connect.WalkOption) ([]string, error) {
		return connect.Walk(files, root, options...).Map(func(e connect.Entry) string { return e.Path }).Take(take).ToSlice(strict(t))
	}
	goOn := connect.OnUnreadable(func(context.Context, error) error { return nil })

	_, err := paths(".", 2)
	assert.NoError(t, err)
	assert.Equal(t, []string{"."}, files.listed)

	_, err = paths(".", 99)
	assert.ErrorIs(t, err, fs.ErrPermission)

	got, err := paths(".", 99, goOn)
	assert.NoError(t, err)
	assert.Equal(t, []string{".", "a", "a/1", "b", "c", "c/3"}, got)

	_, err = paths("missing", 99, goOn)
	assert.ErrorIs(t, err, fs.ErrNotExist)
}

func failure[T any](f flux.Flux[T]) error {
	_, err := f.ToSlice(context.Background())
	return err
}

func TestBadArgumentsAreNamed(t *testing.T) {
	request := httptest.NewRequest(http.MethodGet, "/", nil)
	for want, err := range map[string]error{
		"Lines: in is nil":             failure(connect.Lines(nil)),
		"Lines: MaxLineBytes is 0":     failure(connect.Lines(text(""), connect.MaxLineBytes(0))),
		"JSONLines: OnBadLine is nil":  failure(connect.JSONLines[int](text(""), connect.OnBadLine(nil))),
		"Chunks: size is 0":            failure(connect.Chunks(text(""), 0)),
		"Reader: r is nil":             failure(connect.Lines(connect.Reader(nil))),
		"Body: client is nil":          failure(connect.Lines(connect.Body(nil, request))),
		"Pages: fetch is nil":          failure(connect.Pages[int, int](nil)),
		"Rows: db is nil":              failure(connect.Rows(nil, scanInt, "")),
		"Walk: root is /etc":           failure(connect.Walk(fstest.MapFS{}, "/etc")),
		"FromSeq2: seq is nil":         failure(connect.FromSeq2[int](nil)),
		"FromPairs: seq is nil":        failure(connect.FromPairs[int, int](nil)),
		"FromRxGo: create is nil":      failure(connect.FromRxGo[int]((func(context.Context) *rxObservable)(nil))),
		"Receive: recv is nil":         failure(connect.Receive[int](nil)),
		"Chunks: size is 2147483647":   failure(connect.Chunks(text(""), math.MaxInt32)),
		"Lines: an option is nil":      failure(connect.Lines(text(""), nil)),
		"Walk: an option is nil":       failure(connect.Walk(fstest.MapFS{}, ".", nil)),
		"Events: an option is nil":     failure(connect.Events(text(""), nil)),
		"Events: in is not a Body":     failure(connect.Events(text(""), connect.Reconnect(1, 0))),
		"Rows: db is a nil *sql.Tx":    failure(connect.Rows((*sql.Tx)(nil), scanInt, "")),
		"ServeSSE: an option is nil":   connect.ServeSSE(httptest.NewRecorder(), request, flux.Empty[connect.Event](), nil),
		"ServeNDJSON: Heartbeat is 1s": connect.ServeNDJSON(httptest.NewRecorder(), request, flux.Just(1), connect.Heartbeat(time.Second)),
		"WriteLines: w is nil":         connect.WriteLines(t.Context(), nil, flux.Just("")),
		"ServeNDJSON: WriteTimeout is": connect.ServeNDJSON(httptest.NewRecorder(), request, flux.Just(1), connect.WriteTimeout(0)),
	} {
		assert.ErrorIs(t, err, millrace.ErrInvalidArgument, want)
		assert.ErrorContains(t, err, want)
	}
}

// odd is a number that neither encodes nor decodes if it is even.
type odd int

func (n odd) check() error {
	if n%2 == 0 {
		return fmt.Errorf("%d is even: %w", n, millrace.ErrSkip)
	}
	return nil
}

func (n odd) MarshalText() ([]byte, error) { return fmt.Append(nil, int(n)), n.check() }

func (n *odd) UnmarshalText(text []byte) error {
	*n = odd(text[0] - '0')
	return n.check()
}

func TestErrSkipLeavesOneElementOut(t *testing.T) {
	type row struct{ N odd }
	db := sql.OpenDB(new(series))
	defer db.Close()
	var received odd
	for name, src := range map[string]flux.Flux[odd]{
		"JSONLines": connect.JSONLines[odd](text("\"1\"\n\"2\"\n\"3\"")),
		"CSV":       connect.CSV[row](text("n\n1\n2\n3")).Map(func(r row) odd { return r.N }),
		"Rows": connect.Rows(db, func(rows *sql.Rows) (odd, error) {
			n, err := scanInt(rows)
			return odd(n), cmp.Or(err, odd(n).check())
		}, "", 3),
		"Pages": connect.Pages(func(_ context.Context, page odd) ([]odd, odd, error) {
			return []odd{page + 1}, page + 1, (page + 1).check()
		}),
		"FromSeq2": connect.FromSeq2(func(yield func(odd, error) bool) {
			for n := odd(1); yield(n, n.check()); {
				n++
			}
		}),
		"Receive": connect.Receive(func() (odd, error) {
			received++
			return received, received.check()
		}),
	} {
		got, err := src.Take(2).ToSlice(strict(t))
		assert.NoError(t, err, name)
		assert.Equal(t, []odd{1, 3}, got, name)
	}

	var out strings.Builder
	assert.NoError(t, connect.WriteJSONLines(strict(t), &out, flux.Just[odd](1, 2, 3)))
	assert.NoError(t, connect.WriteCSV(strict(t), &out, flux.Just(row{1}, row{2}, row{3})))
	assert.Equal(t, "\"1\"\n\"3\"\nN\n1\n3\n", out.String())

	assert.ErrorContains(t, failure(connect.Lines(func(context.Context) (io.ReadCloser, error) { return nil, millrace.ErrSkip })), "no element to skip")
}

// A stuck database gives one row, and then waits for the query to be cancelled.
type stuck struct {
	series
	cancelledAtClose atomic.Bool
}

func (s *stuck) Connect(context.Context) (driver.Conn, error) { return s, nil }

func (s *stuck) QueryContext(ctx context.Context, _ string, _ []driver.NamedValue) (driver.Rows, error) {
	return &stuckRows{seriesRows{series: &s.series, last: 1}, s, ctx}, nil
}

type stuckRows struct {
	seriesRows
	db  *stuck
	ctx context.Context
}

func (r *stuckRows) Next(row []driver.Value) error {
	if r.at == r.last {
		<-r.ctx.Done()
		return r.ctx.Err()
	}
	return r.seriesRows.Next(row)
}

func (r *stuckRows) Close() error {
	r.db.cancelledAtClose.Store(r.ctx.Err() != nil)
	return nil
}

func TestRowsCancelTheQueryOnlyToStopWaiting(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		table := new(stuck)
		db := sql.OpenDB(table)
		defer db.Close()
		conn, err := db.Conn(t.Context())
		require.NoError(t, err)
		defer conn.Close()

		assert.NoError(t, failure(connect.Rows(conn, scanInt, "").Take(1)))
		assert.False(t, table.cancelledAtClose.Load())

		assert.ErrorIs(t, failure(connect.Rows(conn, scanInt, "").Timeout(time.Minute)), millrace.ErrTimeout)
		synctest.Wait()
		assert.True(t, table.cancelledAtClose.Load())

		ctx, cancel := context.WithCancel(strict(t))
		time.AfterFunc(time.Minute, cancel)
		_, err = connect.Rows(db, scanInt, "").ToSlice(ctx)
		assert.ErrorIs(t, err, context.Canceled)
	})
}

// A slowToClose database takes an hour to close a result, unless the query is cancelled.
type slowToClose struct {
	series
	cancelled atomic.Bool
}

func (s *slowToClose) Connect(context.Context) (driver.Conn, error) { return s, nil }

func (s *slowToClose) QueryContext(ctx context.Context, _ string, _ []driver.NamedValue) (driver.Rows, error) {
	return &slowRows{seriesRows{series: &s.series, last: 9}, s, ctx}, nil
}

type slowRows struct {
	seriesRows
	db  *slowToClose
	ctx context.Context
}

func (r *slowRows) Close() error {
	select {
	case <-time.After(time.Hour):
	case <-r.ctx.Done():
		r.db.cancelled.Store(true)
	}
	return nil
}

func TestOnlyTheCallerCutsASlowCloseShort(t *testing.T) {
	for cancelAt, cutShort := range map[time.Duration]bool{time.Minute: true, 2 * time.Hour: false} {
		synctest.Test(t, func(t *testing.T) {
			table := new(slowToClose)
			db := sql.OpenDB(table)
			defer db.Close()
			ctx, cancel := context.WithCancel(strict(t))
			defer time.AfterFunc(cancelAt, cancel).Stop()
			_, err := connect.Rows(db, scanInt, "").Take(1).ToSlice(ctx)
			assert.Equal(t, cutShort, err != nil)
			assert.Equal(t, cutShort, table.cancelled.Load())
		})
	}
}

func TestASourceIsOneStageWithItsOwnName(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		inspector := inspect.New()
		defer inspector.Close()
		for name, src := range map[string]flux.Flux[string]{
			"Lines":    connect.Lines(connect.Reader(strings.NewReader("a\nb\n"))),
			"FromSeq2": connect.FromSeq2(func(yield func(string, error) bool) { _ = yield("a", nil) && yield("b", nil) }),
		} {
			assert.Contains(t, src.Explain().String(), name)
			assert.NotContains(t, src.Explain().String(), "ConcatMap")
			_, err := src.Name(name).ToSlice(inspector.Watch(t.Context()))
			require.NoError(t, err)
		}
		time.Sleep(2 * time.Second)
		require.Len(t, inspector.Report().Pipelines, 2)
		for _, p := range inspector.Report().Pipelines {
			require.Len(t, p.Stages, 2, "the source and the subscriber")
			assert.Equal(t, p.Name, p.Stages[0].Operator)
			assert.EqualValues(t, 2, p.Stages[0].Emitted)
		}
	})
}
